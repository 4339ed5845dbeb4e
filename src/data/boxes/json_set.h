// The readers behind read_json_set, and what they share. They throw InputError, or the JSON
// library's exceptions with `place` set to where they are.
#pragma once

#include <nlohmann/json.hpp>

#include "data/boxes/box_set.h"

namespace nnfuzz {

using PlainJson = nlohmann::json;

// Null if it has none, or is no object.
const PlainJson& member(const PlainJson& object, const char* key);
// Some tools write numbers as text.
double number_of(const PlainJson& value);
// The same, within the range of any image's pixels.
float coordinate_of(const PlainJson& value);
// With the size under these keys, which may be missing or null.
BoxedImage sized_image(const PlainJson& object, const char* width, const char* height);
// A name or an id. 7, 7.0 and "7" are the same.
std::string text_of(const PlainJson& value);
// From a list of pairs.
Polygon outline_in(const PlainJson& points);

// Throws InputError, which gives the line.
PlainJson parse_labels(const std::string& text, const std::string& file);
[[noreturn]] void refuse_value(const std::string& file, const std::string& place,
                               const PlainJson::exception& error);

BoxSet coco_set(const PlainJson& json, const DataRequest& request, std::string& place);

bool is_label_studio(const PlainJson& json);
BoxSet label_studio_set(const PlainJson& json, const DataRequest& request, std::string& place);

// One image's file. Adds to the set's names, and to the count of shapes with no area.
BoxedImage labelme_image(const PlainJson& json, const std::string& file, const Parts& wanted,
                         BoxSet& set, size_t& points);

}  // namespace nnfuzz
