// The JSON value type, declared only: include <nlohmann/json.hpp> where one is built or read.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace nnfuzz {

// Keeps keys in the order of writing.
using Json = nlohmann::ordered_json;

// On one line, unless indented. Bytes that are not UTF-8, as a file name may have, become U+FFFD.
std::string json_text(const Json& json, int indent = -1);

}  // namespace nnfuzz
