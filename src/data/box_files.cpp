#include "data/box_files.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/text.h"
#include "data/masks/region.h"
#include "image/figure.h"

namespace nnfuzz {
namespace {

// With less of it left in view, an object is no longer labelled.
constexpr float kLeastLabelled = 0.25F;

// COCO's run lengths, which go column by column.
Json run_lengths(const Silhouette& on_pixels, Shape shape) {
  std::vector<bool> inside(static_cast<size_t>(shape.height) * shape.width);
  for (const auto [y, first, end] : on_pixels.runs) {
    for (size_t x = first; std::cmp_less(x, end); ++x) inside[x * shape.height + y] = true;
  }
  PixelRuns bitmap;
  for (const bool one : inside) bitmap.extend(one, 1);
  return {{"size", {shape.height, shape.width}}, {"counts", bitmap.runs}};
}

std::string shares_text(Point at, Shape shape) {
  return fmt::format(" {:.6f} {:.6f}", at.x / static_cast<float>(shape.width),
                     at.y / static_cast<float>(shape.height));
}

std::string box_numbers(const Box& box, Shape shape) {
  return shares_text({(box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2}, shape) +
         shares_text({box.width(), box.height()}, shape);
}

// Each of these two adds to the object's COCO entry, and returns YOLO's numbers after the class.
std::string add_outline(const Object& one, Shape shape, Json& entry) {
  const Silhouette mask = one.figure ? one.figure->drawn({}, Box::whole(shape)) : Silhouette();
  if (!mask.runs.empty())
    entry.update({{"area", mask.cells()}, {"segmentation", run_lengths(mask, shape)}});
  // Every row of a YOLO file has to be a polygon.
  std::string numbers;
  for (const Point corner : mask.runs.empty() ? outline_of(one.box) : polygon_around(mask))
    numbers += shares_text(corner, shape);
  return numbers;
}

std::string add_key_points(const Object& one, size_t count, Shape shape, Json& entry) {
  std::vector<KeyPoint> points = one.figure ? one.figure->points : std::vector<KeyPoint>();
  points.resize(count);
  std::string numbers = box_numbers(one.box, shape);
  int labelled = 0;
  for (KeyPoint point : points) {
    if (point.seen <= 0 || !Box::whole(shape).holds(point.at)) point = {};
    labelled += point.seen > 0 ? 1 : 0;
    numbers += fmt::format("{} {:g}", shares_text(point.at, shape), point.seen);
    for (const float number : {point.at.x, point.at.y}) entry["keypoints"].push_back(number);
    entry["keypoints"].push_back(static_cast<int>(point.seen));
  }
  entry["num_keypoints"] = labelled;
  if (one.figure) entry["area"] = one.figure->area;
  return numbers;
}

size_t count_points(size_t images, const LabelStream& annotations) {
  for (size_t i = 0; annotations.parts.points && i < images; ++i) {
    for (const Object& one : annotations.truth(i).boxes) {
      if (one.figure && !one.figure->points.empty()) return one.figure->points.size();
    }
  }
  return 0;
}

Json category_json(size_t label, const std::string& name, size_t points) {
  Json category{{"id", label}, {"name", name}};
  for (size_t point = 0; point < points; ++point)
    category["keypoints"].push_back(point_name(point, points));
  for (const auto [from, to] : limbs_of(points)) category["skeleton"].push_back({from + 1, to + 1});
  return category;
}

}  // namespace

void write_boxes(const PartFiles& self, const fs::path& folder,
                 const std::vector<std::string>& files, const ImageStream& images,
                 const LabelStream& annotations) {
  Json coco{
      {"images", Json::array()}, {"annotations", Json::array()}, {"categories", Json::array()}};
  size_t classes = annotations.class_names.size();
  const size_t points = count_points(files.size(), annotations);
  for (size_t i = 0; i < files.size(); ++i) {
    throw_if_interrupted();
    const Shape shape = images.shape_of(i);
    coco["images"].push_back(
        {{"id", i + 1}, {"file_name", files[i]}, {"width", shape.width}, {"height", shape.height}});
    std::string lines;
    for (const Object& one : annotations.truth(i).boxes) {
      const Box& box = one.box;
      if (one.label == kOtherClass || one.score < kLeastLabelled || box.area() <= 0) continue;
      classes = std::max<size_t>(classes, one.label + 1);
      Json entry{{"id", coco["annotations"].size() + 1},
                 {"image_id", i + 1},
                 {"category_id", one.label},
                 {"bbox", {box.x1, box.y1, box.width(), box.height()}},
                 {"area", box.area()},
                 {"iscrowd", one.minor ? 1 : 0}};
      const std::string numbers = annotations.parts.outlines ? add_outline(one, shape, entry)
                                  : points > 0 ? add_key_points(one, points, shape, entry)
                                               : box_numbers(box, shape);
      coco["annotations"].push_back(std::move(entry));
      if (!one.minor) lines += fmt::format("{}{}\n", one.label, numbers);
    }
    write_file(folder / self.file_of(files[i]), lines);
  }
  std::string config = "train: images\nval: images\n";
  if (points > 0) config += fmt::format("kpt_shape: [{}, 3]\n", points);
  if (const std::vector<int> twins = mirrored_points(points); !twins.empty())
    config += fmt::format("flip_idx: [{}]\n", fmt::join(twins, ", "));
  // A JSON string is a YAML string too.
  config += "names:\n";
  for (size_t label = 0; label < classes; ++label) {
    const std::string name = name_or_number(annotations.class_names, static_cast<int64_t>(label));
    config += fmt::format("  {}: {}\n", label, json_text(name));
    coco["categories"].push_back(category_json(label, name, points));
  }
  write_file(folder / "data.yaml", config);
  write_file(folder / "annotations.json", json_text(coco));
}

}  // namespace nnfuzz
