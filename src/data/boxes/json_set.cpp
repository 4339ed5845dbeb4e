#include "data/boxes/json_set.h"

#include <cmath>
#include "base/json_stream.h"
#include "base/text.h"

namespace nnfuzz {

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
  if (value.type() == PlainJson::value_t::number_integer)
    return std::to_string(value.get<int64_t>());
  return value.is_number() ? value.dump() : value.get<std::string>();
}

Polygon outline_in(const PlainJson& points) {
  Polygon outline;
  for (const PlainJson& point : points)
    outline.push_back({coordinate_of(point.at(0)), coordinate_of(point.at(1))});
  return outline;
}

PlainJson parse_labels(const std::string& text, const std::string& file) {
  std::optional<PlainJson> json = parse_json(text);
  if (!json) refuse_json(text, file);
  return std::move(*json);
}

void refuse_value(const std::string& file, const std::string& place,
                  const PlainJson::exception& error) {
  const std::string_view cause = error.what();
  throw InputError("{}: {} cannot be read ({}); correct it", file, place,
                   cause.substr(cause.find(' ') + 1));
}

}  // namespace nnfuzz
