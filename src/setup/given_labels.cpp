#include "setup/given_labels.h"

#include "base/error.h"
#include "base/text.h"
#include "data/class_finder.h"
#include "data/image_list.h"
#include "data/labels.h"

namespace nnfuzz {
namespace {

class LabelReader {
 public:
  LabelReader(const std::vector<std::string>& names, int classes, int offset)
      : finder_(names), named_(!names.empty()), classes_(classes), offset_(offset) {}

  int32_t read(const ListedImage& image, const std::string& file) const {
    // A spreadsheet may write 7 as 7,0, and csv_cell puts a quote before what one would run.
    const std::string text = image.label.substr(image.label.starts_with('\'') ? 1 : 0);
    const std::optional<int32_t> number = label_number(replace_all(text, {{",", "."}}));
    std::set<int32_t> found = finder_.find(text);
    if (found.empty() && number) found = finder_.find(std::to_string(*number));
    if (found.size() == 1) return *found.begin();
    if (found.empty() && number && int64_t{*number} + offset_ >= 0 &&
        int64_t{*number} + offset_ < classes_)
      return *number + offset_;
    throw InputError(
        "{}: line {} has the label {:?}, which is {} of the models' classes; give its number from "
        "0 to {}{}, or leave the cell empty",
        file, image.line, text, found.empty() ? "none" : "the name of several", classes_ - 1,
        named_ ? " or its whole name" : ", name the classes with --classes");
  }

 private:
  ClassFinder finder_;
  bool named_;
  int classes_;
  int offset_;
};

}  // namespace

std::map<uint32_t, int32_t> read_given_labels(const std::vector<std::string>& files,
                                              const DataReader& reader, const DataOptions& options,
                                              int classes) {
  const std::vector<std::string>& own = reader.info().class_names;
  const LabelReader labels(own.empty() ? options.all_class_names() : own, classes,
                           options.label_offset);
  std::map<uint32_t, int32_t> all;
  for (const std::string& file : files) {
    if (!options.parts.label && !reader.info().labelled) {
      throw InputError(
          "{}: only marks the images that are labelled, since boxes, masks and tags go in the "
          "data; save their labels beside the images, in any format that nnfuzz reads",
          file);
    }
    for (const ListedImage& image : read_image_list(file, reader, true)) {
      if (image.label.empty()) continue;
      const int32_t label = options.parts.label ? labels.read(image, file) : 0;
      if (all.try_emplace(image.row, label).first->second != label)
        throw InputError(
            "{}: line {} gives the image in row {} another label than it has already; keep one",
            file, image.line, image.row);
    }
  }
  return all;
}

}  // namespace nnfuzz
