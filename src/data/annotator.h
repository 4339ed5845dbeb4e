// Gives each image its tags, boxes or mask, in the pixels of the image as it is handed out.
#pragma once

#include <map>
#include "data/form.h"

namespace nnfuzz {

class Annotator {
 public:
  // Takes the form's boxes, or its labels as sets. Finds each image's mask.
  Annotator(DataForm& form, const DataRequest& request);

  bool labelled() const { return !boxes_.empty() || !masks_.empty(); }
  const std::vector<std::string>& class_names() const { return class_names_; }
  uint64_t hash() const;

  // Throws InputError for a mask that does not fit. Any thread may call it.
  Annotation annotate(uint32_t row, Shape stored, Shape shape) const;

 private:
  void take_sets(StoredLabels labels, const DataRequest& request);
  void find_masks(const ImageRows& images, const DataRequest& request);
  std::vector<uint8_t> placed_mask(const std::filesystem::path& file, Shape stored,
                                   const Placement& place, Shape shape) const;

  DataOptions options_;
  std::vector<BoxedImage> boxes_;
  std::vector<std::filesystem::path> masks_;
  std::map<uint32_t, std::string> unmasked_;  // images, by row
  bool white_masks_ = false;  // they show one class in white, and hold no class numbers
  std::vector<std::string> class_names_;
};

}  // namespace nnfuzz
