// DeepHunter's quantization experiment: weights cut to float16 precision.
#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/graph.h"

namespace nnfuzz {

struct Quantized {
  Graph graph;
  size_t weights = 0;  // float32 and float64 parameters in the model
  size_t rounded = 0;
};

// Rounds exactly `ratio` of the weights, chosen by `seed`, to the nearest float16 value. They keep
// their type, so the arithmetic is as before.
Quantized round_weights_to_half(const Graph& graph, double ratio, uint64_t seed);

// Whether the two are the same once all their weights are rounded so.
bool differ_only_by_rounding(const Graph& a, const Graph& b);

}  // namespace nnfuzz
