// Orders in which any first few rows are a fair sample.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace nnfuzz {

// The places of `labels` in a random order in which every class keeps its share throughout.
std::vector<uint32_t> stratified_order(std::span<const int32_t> labels, uint64_t key);

// `count` of `rows`, rising. They are evenly spread, unless that could fall in step with classes
// that repeat in a cycle: it misses a class, or there are no labels to tell.
std::vector<uint32_t> spread_rows(size_t rows, size_t count, std::span<const int32_t> labels);

}  // namespace nnfuzz
