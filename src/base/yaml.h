// YAML, and so Python's lists and dicts, as JSON values.
#pragma once

#include <optional>
#include <string>

#include "base/json.h"

namespace nnfuzz {

// Empty if it is not valid, or is past the limits. Whole numbers without quotes become numbers, and
// every other scalar is text, so a class named "no" keeps its name.
std::optional<Json> parse_yaml(const std::string& text);
// The same for a user's file. Throws an InputError, which gives the line.
Json parse_yaml_file(const std::string& text, const std::string& file);

}  // namespace nnfuzz
