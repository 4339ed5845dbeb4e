// What a graph's arithmetic is: how much, and how precise.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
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

// Whether anything in it is float16.
bool mentions_float16(const Graph& graph);
// Every tensor that a node computes from the input.
std::vector<std::string> activations(const Graph& graph);

// Whether the graph has int8 weights past seven bits, and this CPU's kernels saturate on those.
// They do without VNNI, where they add pairs of products in 16 bits.
bool int8_saturates(const Graph& graph, const std::string& onnxruntime);

}  // namespace nnfuzz
