// The findings that a report shows, and so those that are worth minimising.
#pragma once

#include <string_view>
#include <vector>

#include "store/run_store.h"

namespace nnfuzz {

// Up to 300, in an order in which any first few are a fair sample. A mutant is the best of its
// bucket, so a mark on it is a mark on what `export` writes.
std::vector<Finding> showcase(const RunStore& store);

// A finding's kind, with a disagreement told as "confident_flip" or "near_tie".
std::string_view shown_kind(const Finding& finding);

}  // namespace nnfuzz
