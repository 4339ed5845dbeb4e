// Where ONNX Runtime's arithmetic on this CPU is not what a model asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace nnfuzz {

// Whether anything in it is float16.
bool mentions_float16(const Graph& graph);
// Every tensor that a node computes from the input.
std::vector<std::string> activations(const Graph& graph);

// Whether the graph has int8 weights past seven bits, and this CPU's kernels saturate on those.
// They do without VNNI, where they add pairs of products in 16 bits.
bool int8_saturates(const Graph& graph);

}  // namespace nnfuzz
