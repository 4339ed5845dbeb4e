// What a graph's arithmetic is: how much, and how precise.
#pragma once

#include <string>
#include <vector>

#include "runtime/trial.h"

namespace nnfuzz {

struct Cost {
  double multiply_adds = 0;  // for one image
  // Whether it computes in integers or float16, where a tap can change results noticeably.
  bool low_precision = false;
};

// The tensors that the trial must have read.
std::vector<std::string> tensors_for_cost(const Graph& graph);
Cost measure_cost(const Graph& graph, const Trial& trial);

// For a model whose layers cannot be seen: that of the usual model for images of its size.
Cost guess_cost(const Graph& graph, Shape shape);

}  // namespace nnfuzz
