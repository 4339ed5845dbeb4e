// Tells which of a graph's constants training changes.
#pragma once

#include <cstddef>
#include <set>
#include <string>

#include "graph/graph.h"

namespace nnfuzz {

struct WeightNames {
  // Kernels, biases, scales and embeddings. A constant that merely rescales the input is none.
  std::set<std::string> learned;
  // Batch normalisation's means and variances.
  std::set<std::string> statistics;
  size_t count = 0;  // of learned values
};

WeightNames find_weights(const Graph& graph);

}  // namespace nnfuzz
