#include "data/annotation_files.h"

#include "base/files.h"
#include "base/interrupt.h"
#include "data/box_files.h"
#include "data/table.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

void write_tags(const PartFiles& /*self*/, const fs::path& folder,
                const std::vector<std::string>& files, const ImageStream& /*images*/,
                const LabelStream& annotations) {
  std::string text = "file";
  for (const std::string& name : annotations.class_names) text += "," + csv_cell(name);
  for (size_t i = 0; i < files.size(); ++i) {
    const Annotation truth = annotations.truth(i);
    text += "\n" + files[i];
    for (int32_t label = 0; label < std::ssize(annotations.class_names); ++label)
      text += std::ranges::count(truth.tags, label, &Object::label) > 0 ? ",1" : ",0";
  }
  write_file(folder / "labels.csv", text + "\n");
}

void write_masks(const PartFiles& self, const fs::path& folder,
                 const std::vector<std::string>& files, const ImageStream& images,
                 const LabelStream& annotations) {
  for (size_t i = 0; i < files.size(); ++i) {
    throw_if_interrupted();
    const Shape shape = images.shape_of(i);
    write_file(folder / self.file_of(files[i]),
               encode_png({shape.height, shape.width, 1}, annotations.truth(i).mask));
  }
}

}  // namespace

std::string PartFiles::file_of(const std::string& image) const {
  return fmt::format("{}/{}.{}", folder, fs::path(image).stem().string(), extension);
}

std::span<const PartFiles> part_files() {
  static const PartFiles kAll[] = {
      {&Parts::boxes, "detect", {"data.yaml", "annotations.json"}, "labels", "txt", write_boxes},
      {&Parts::mask, "segment", {}, "masks", "png", write_masks},
      {&Parts::tags, "multilabel", {"labels.csv"}, "", "", write_tags}};
  return kAll;
}

}  // namespace nnfuzz
