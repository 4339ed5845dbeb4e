// Where ONNX Runtime's arithmetic on this CPU is not what a model asks for; see cost.h.
#include <algorithm>

#include "graph/operators.h"
#include "runtime/cost.h"
#include "runtime/ort/session.h"

namespace nnfuzz {
namespace {

// By trying it, since the runtime's choice of kernel is its own.
bool kernels_saturate(const std::string& onnxruntime) {
  constexpr int64_t kSide = 64;
  const Graph graph =
      Graph::empty("int8 probe")
          .edited(
              {.add_nodes = {{"MatMulInteger", {"x", "w"}, {"y"}}},
               .constants =
                   {{"w", {ElementType::kInt8, {kSide, kSide}, std::string(kSide * kSide, 127)}}},
               .add_inputs = {{"x", ElementType::kUint8, {kSide, kSide}}},
               .outputs = std::vector<Port>{{"y"}}});
  const Tensor bright{ElementType::kUint8, {kSide, kSide}, std::string(kSide * kSide, '\xff')};
  return Session(graph, {onnxruntime}).run({{"x", bright}}, {"y"})[0].ints()[0] !=
         kSide * 255 * 127;
}

}  // namespace

bool mentions_float16(const Graph& graph) {
  constexpr auto kHalf = ElementType::kFloat16;
  const auto is_half = [&](const std::string& tensor) {
    return graph.constant_type(tensor) == kHalf;
  };
  return std::ranges::count(graph.inputs(), kHalf, &Port::type) > 0 ||
         std::ranges::any_of(graph.nodes(), [&](const Node& node) {
           return node.attribute<int64_t>("to", 0) == static_cast<int64_t>(kHalf) ||
                  std::ranges::any_of(node.inputs, is_half);
         });
}

std::vector<std::string> activations(const Graph& graph) {
  std::vector<std::string> tensors;
  for (const Node& node : graph.nodes()) {
    for (const std::string& output : node.outputs) {
      // An output that nothing reads may be an optional one, which would change the operator.
      const bool read = !graph.consumers(output).empty() || output == node.outputs[0];
      if (graph.is_activation(output) && read) tensors.push_back(output);
    }
  }
  return tensors;
}

bool int8_saturates(const Graph& graph, const std::string& onnxruntime) {
  const auto is_wide = [&](const Node& node) {
    const std::string weights = stored_constant(graph, weights_of(graph, node));
    if (graph.constant_type(weights) != ElementType::kInt8) return false;
    return std::ranges::any_of(graph.constant(weights)->bytes,
                               [](char byte) { return std::abs(static_cast<int8_t>(byte)) > 64; });
  };
  return std::ranges::any_of(graph.nodes(), is_wide) && kernels_saturate(onnxruntime);
}

}  // namespace nnfuzz
