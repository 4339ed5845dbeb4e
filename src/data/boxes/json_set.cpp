#include "data/boxes/json_set.h"

#include <cmath>
#include "base/syntax.h"
#include "base/text.h"

namespace nnfuzz {
namespace {

bool is_create_ml(const PlainJson& json) {
  return json.is_array() && !json.empty() && member(json[0], "annotations").is_array() &&
         (json[0].contains("image") || json[0].contains("imagefilename"));
}

// Its boxes are given by their centres.
BoxSet create_ml_set(const PlainJson& json, const DataRequest& request, std::string& place) {
  BoxSet set{.numbered = false};
  for (const PlainJson& entry : json) {
    place = fmt::format("image {}", set.files.size() + 1);
    set.files.push_back(entry.at(entry.contains("image") ? "image" : "imagefilename"));
    BoxedImage& image = set.images.emplace_back(sized_image(0, 0));
    for (const PlainJson& one : member(entry, "annotations")) {
      const auto at = [&](const char* key) { return coordinate_of(one.at("coordinates").at(key)); };
      add_object(image,
                 {Box::around(at("x"), at("y"), at("width"), at("height")),
                  set.label_of(text_of(one.at("label")))},
                 request.name());
    }
  }
  return set;
}

std::optional<BoxSet> set_in(const PlainJson& json, const DataRequest& request,
                             std::string& place) {
  if (json.contains("images") && json.contains("annotations"))
    return coco_set(json, request, place);
  if (is_label_studio(json)) return label_studio_set(json, request, place);
  if (is_create_ml(json)) return create_ml_set(json, request, place);
  if (!json.contains("shapes") || !json.contains("imagePath")) return std::nullopt;
  place = "its imagePath";
  BoxSet set{.files = {json["imagePath"].get<std::string>()}, .numbered = false};
  size_t points = 0;
  set.images.push_back(labelme_image(json, request.name(), request.options.parts, set, points));
  tell_of_points(points, request);
  return set;
}

}  // namespace

const PlainJson& member(const PlainJson& object, const char* key) {
  static const PlainJson kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

double number_of(const PlainJson& value) {
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  const auto parsed = value.is_string() ? decimal_in(value.get<std::string>()) : std::nullopt;
  return parsed ? *parsed : value.get<double>();
}

float coordinate_of(const PlainJson& value) {
  return static_cast<float>(std::clamp(number_of(value), -1e9, 1e9));
}

BoxedImage sized_image(const PlainJson& object, const char* width, const char* height) {
  const auto side = [&](const char* key) {
    const PlainJson& value = member(object, key);
    // NOLINTNEXTLINE(readability-container-size-empty): a JSON string is never empty()
    return value.is_null() || value == "" ? 0 : coordinate_of(value);
  };
  return sized_image(side(width), side(height));
}

std::string text_of(const PlainJson& value) {
  if (value.is_number_float()) return fmt::format("{}", value.get<double>());
  return value.is_number() ? value.dump() : value.get<std::string>();
}

Polygon outline_in(const PlainJson& points) {
  Polygon outline;
  for (const PlainJson& point : points)
    outline.push_back({coordinate_of(point.at(0)), coordinate_of(point.at(1))});
  return outline;
}

PlainJson parse_labels(const std::string& text, const std::string& file) {
  PlainJson json = PlainJson::parse(text, nullptr, false);
  if (json.is_discarded()) require_json(text, file);
  return json;
}

void refuse_value(const std::string& file, const std::string& place,
                  const PlainJson::exception& error) {
  const std::string_view cause = error.what();
  throw InputError("{}: {} cannot be read ({}); correct it", file, place,
                   cause.substr(cause.find(' ') + 1));
}

std::optional<BoxSet> read_json_set(const DataRequest& request) {
  // Without boxes to find, it may be a table in JSON Lines, whose reader reports any error.
  const bool required = request.options.parts.boxes;
  const std::string text = read_text(request.path);
  const PlainJson json =
      required ? parse_labels(text, request.name()) : PlainJson::parse(text, nullptr, false);
  std::string place;
  try {
    std::optional<BoxSet> set = set_in(json, request, place);
    if (set) find_listed_files(*set, request);
    if (set || !required) return set;
  } catch (const PlainJson::exception& error) {
    refuse_value(request.name(), place, error);
  }
  throw InputError(
      R"({}: is not COCO's JSON, which has "images" and "annotations", nor that of Label Studio, )"
      "labelme or Create ML; give one of those, a data.yaml or a folder",
      request.name());
}

}  // namespace nnfuzz
