// The JSON value type, declared only: include <nlohmann/json.hpp> where one is built or read.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace nnfuzz {

// Keeps keys in the order of writing.
using Json = nlohmann::ordered_json;

}  // namespace nnfuzz
