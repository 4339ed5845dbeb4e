// What retrain's rows show, in words and as a table.
#pragma once

#include <map>
#include <string>
#include "base/json.h"
#include "learn/scorer.h"

namespace nnfuzz {

// Adds `changes`, `paid`, `conclusion` and `warnings` to the result, from the rows' outcomes.
void add_conclusions(const std::map<std::string, Outcomes>& rows, Json& result);

std::string retrain_text(const Json& result);

}  // namespace nnfuzz
