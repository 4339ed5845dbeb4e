// What kind of operation a node is.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "graph/graph.h"

namespace nnfuzz {

inline bool is_op(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, node.op) != ops.end();
}

// Its own, or else its first output's.
inline std::string node_name(const Node& node) {
  return node.name.empty() ? node.outputs[0] : node.name;
}
// The node's input, or "" if it has none at that place.
const std::string& input_of(const Node& node, size_t index);

bool is_convolution(const Node& node);
// The weights of a convolution or of a product with a constant matrix; "" for any other node.
std::string weights_of(const Graph& graph, const Node& node);
// The stored constant that a tensor is made from, behind any cast, reshape or dequantization.
std::string stored_constant(const Graph& graph, std::string tensor);
// Whether it quantizes or dequantizes anything.
bool is_quantized(const Graph& graph);
bool is_pooling(const Graph& graph, const Node& node);
// Changes how values are stored, not what they mean.
bool is_conversion(const Node& node);
// Biases, normalisations and activations, and the arithmetic that they are exported as.
bool is_pointwise(const Node& node);

// The tensors that hold a quantized tensor's scale and zero point.
struct Quantization {
  std::string scale;
  std::string zero_point;
};
// Empty for a tensor that is not quantized.
std::optional<Quantization> quantization_of(const Graph& graph, std::string tensor);

}  // namespace nnfuzz
