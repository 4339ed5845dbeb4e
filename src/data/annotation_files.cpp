#include "data/annotation_files.h"

#include <nlohmann/json.hpp>
#include "base/files.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/text.h"
#include "data/table.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

// With less of it left in view, an object is no longer labelled.
constexpr float kLeastLabelled = 0.25F;

void write_boxes(const PartFiles& self, const fs::path& folder,
                 const std::vector<std::string>& files, const ImageStream& images,
                 const LabelStream& annotations) {
  Json coco{
      {"images", Json::array()}, {"annotations", Json::array()}, {"categories", Json::array()}};
  size_t classes = annotations.class_names.size();
  for (size_t i = 0; i < files.size(); ++i) {
    const Shape shape = images.shape_of(i);
    coco["images"].push_back(
        {{"id", i + 1}, {"file_name", files[i]}, {"width", shape.width}, {"height", shape.height}});
    std::string lines;
    const Annotation truth = annotations.truth(i);
    for (const auto& [box, label, shown, minor] : truth.boxes) {
      if (label == kOtherClass || shown < kLeastLabelled || box.area() <= 0) continue;
      classes = std::max<size_t>(classes, label + 1);
      coco["annotations"].push_back({{"id", coco["annotations"].size() + 1},
                                     {"image_id", i + 1},
                                     {"category_id", label},
                                     {"bbox", {box.x1, box.y1, box.width(), box.height()}},
                                     {"area", box.area()},
                                     {"iscrowd", minor ? 1 : 0}});
      const Box shares = box.scaled(1.0F / shape.width, 1.0F / shape.height);
      if (!minor)
        lines += fmt::format("{} {:.6f} {:.6f} {:.6f} {:.6f}\n", label, (shares.x1 + shares.x2) / 2,
                             (shares.y1 + shares.y2) / 2, shares.width(), shares.height());
    }
    write_file(folder / self.file_of(files[i]), lines);
  }
  // A JSON string is a YAML string too.
  std::string config = "train: images\nval: images\nnames:\n";
  for (size_t label = 0; label < classes; ++label) {
    const std::string name = name_or_number(annotations.class_names, static_cast<int64_t>(label));
    config += fmt::format("  {}: {}\n", label, json_text(name));
    coco["categories"].push_back({{"id", label}, {"name", name}});
  }
  write_file(folder / "data.yaml", config);
  write_file(folder / "annotations.json", json_text(coco));
}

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
