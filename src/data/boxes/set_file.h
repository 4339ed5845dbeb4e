// A file that may have a whole set's labels. It is read once, both to tell that and to parse it.
#pragma once

#include "data/boxes/json_labels.h"

namespace nnfuzz {

class SetFile {
 public:
  explicit SetFile(DataRequest request) : request_(std::move(request)) {}

  const DataRequest& request() const { return request_; }
  bool is_coco();
  // Whether it is CVAT's, Label Studio's, Create ML's or a table of boxes.
  bool is_other_set();
  // Empty for a file of another kind. Throws InputError.
  std::optional<BoxSet> take_set();

 private:
  // Reads the file, unless it has been. One that is of no kind is not kept.
  void study();

  DataRequest request_;
  bool studied_ = false;
  bool coco_ = false;
  bool other_ = false;
  std::unique_ptr<JsonLabels> json_;
  std::optional<std::string> text_;
};

// In lower case.
std::string extension_of(const std::filesystem::path& file);
// Whether it is .json, .xml or .csv.
bool may_be_set_file(const std::filesystem::path& file);

}  // namespace nnfuzz
