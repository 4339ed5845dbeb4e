// The assignment problem, by shortest augmenting paths.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace nnfuzz {

// For each of `size` rows, a column of its own, so that the sum of their costs is least. The costs
// are finite, and run row by row.
std::vector<int32_t> cheapest_assignment(std::span<const double> costs, size_t size);

}  // namespace nnfuzz
