// The findings that a report shows, in the order in which it takes them while it has room.
#pragma once

#include <vector>

#include "report/summary.h"

namespace nnfuzz {

// A search's showcase. For a sweep or a check, the mildest failures of the weakest conditions and
// classes come first, each of another image while there are any.
std::vector<Finding> examples(const RunStore& store, const Summary& summary);

}  // namespace nnfuzz
