// labelme's layout: a JSON file of shapes for each image; see box_set.h.
#include <absl/strings/escaping.h>
#include <cmath>
#include <map>
#include "data/boxes/json_set.h"

namespace nnfuzz {
namespace {

// A PNG file in base 64, whose top left corner is the shape's first point.
PixelRuns labelme_bitmap(const PlainJson& shape, Point corner, const std::string& file) {
  std::string bytes;
  if (!absl::Base64Unescape(shape.at("mask").get<std::string>(), &bytes))
    throw InputError("{}: has a mask that is not base 64; save it again", file);
  const Mask mask = decode_mask(bytes, file + ", a mask in it");
  PixelRuns bitmap = sized_runs(corner.x, corner.y, mask.width, mask.height, file);
  for (const int32_t value : mask.values) bitmap.extend(value != 0, 1);
  return bitmap;
}

// Empty for points and lines.
std::optional<Region> labelme_region(const PlainJson& shape, const std::string& file) {
  const PlainJson& kind = member(shape, "shape_type");
  Region region{.outline = outline_in(shape.at("points"))};
  const Polygon& points = region.outline;
  if (points.size() < 2) return std::nullopt;
  if (kind == "mask") return Region{.bitmap = labelme_bitmap(shape, points[0], file)};
  if (kind == "rectangle") return Region{.outline = outline_of(region.bounds())};
  if (kind == "circle") {
    const float across = 2 * std::hypot(points[1].x - points[0].x, points[1].y - points[0].y);
    return Region{.outline = ellipse_in(Box::around(points[0].x, points[0].y, across, across))};
  }
  const bool closed =
      kind.is_null() || kind == "polygon" || kind == "oriented_rectangle" || kind == "rotation";
  return closed && points.size() > 2 ? std::optional(region) : std::nullopt;
}

// Adds to the set's names, and to the count of shapes with no area.
BoxedImage labelme_image(const PlainJson& json, const std::string& file, const Parts& wanted,
                         BoxSet& set, size_t& points) {
  std::string place = "its size";
  try {
    BoxedImage image = sized_image(json, "imageWidth", "imageHeight");
    image.upright = true;
    // Shapes with one label and group are the parts of one object.
    std::vector<std::pair<int32_t, std::vector<Region>>> objects;
    std::map<std::pair<int32_t, std::string>, size_t> groups;
    size_t number = 0;
    for (const PlainJson& shape : json.at("shapes")) {
      place = fmt::format("shape {}", ++number);
      std::optional<Region> region = labelme_region(shape, file);
      points += region ? 0 : 1;
      if (!region) continue;
      const std::string name = text_of(shape.at("label"));
      if (name == "__ignore__" && !wanted.mask) continue;
      const int32_t label = name == "__ignore__" ? kOtherClass : set.label_of(name);
      size_t object = objects.size();
      if (const PlainJson& group = member(shape, "group_id"); !group.is_null() && !wanted.mask)
        object = groups.try_emplace({label, text_of(group)}, object).first->second;
      if (object == objects.size()) objects.emplace_back().first = label;
      objects[object].second.push_back(std::move(*region));
    }
    for (auto& [label, parts] : objects) add_drawing(image, label, std::move(parts), wanted, file);
    for (const auto& [name, flag] : member(json, "flags").items()) {
      if (wanted.tags && flag == true) add_object(image, {.label = set.label_of(name)}, file);
    }
    return image;
  } catch (const PlainJson::exception& error) {
    refuse_value(file, place, error);
  }
}

}  // namespace

BoxSet labelme_set(const PlainJson& json, const DataRequest& request) try {
  BoxSet set{.files = {json["imagePath"].get<std::string>()}, .numbered = false};
  size_t points = 0;
  set.images.push_back(labelme_image(json, request.name(), request.options.parts, set, points));
  tell_of_points(points, request);
  return set;
} catch (const PlainJson::exception& error) {
  refuse_value(request.name(), "its imagePath", error);
}

void add_labelme_labels(BoxSet& set, const DataRequest& request) {
  size_t points = 0;
  const auto parse = [&](const std::string& text, const std::string& name,
                         BoxSet& labelled) -> std::optional<BoxedImage> {
    const PlainJson json = parse_labels(text, name);
    if (!json.contains("shapes")) return std::nullopt;
    return labelme_image(json, name, request.options.parts, labelled, points);
  };
  add_companion_labels(set, "json", parse, request);
  tell_of_points(points, request);
}

}  // namespace nnfuzz
