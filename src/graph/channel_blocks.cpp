// Widens narrow convolutions; see taps.h.
#include <utility>
#include "graph/operators.h"
#include "graph/taps.h"

namespace nnfuzz {
namespace {

std::string widened_name(const std::string& tensor) { return "nnfuzz/wide/" + tensor; }

// The convolution, and the nodes after it that treat each channel on its own.
std::vector<const Node*> channelwise_from(const Graph& graph, const Node& conv) {
  std::vector<const Node*> nodes{&conv};
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const Node* next : graph.consumers(nodes[i]->outputs[0])) {
      if (next->outputs.size() == 1 &&
          is_op(*next, {"Relu", "Identity", "MaxPool", "AveragePool", "GlobalAveragePool"}))
        nodes.push_back(next);
    }
  }
  return nodes;
}

// Empty unless its weights are float32 constants.
std::optional<Node> widened_conv(const Graph& graph, Node conv, int64_t channels, GraphEdit& edit) {
  for (size_t i = 1; i < conv.inputs.size() && !conv.inputs[i].empty(); ++i) {
    std::optional<Tensor> values = graph.constant(conv.inputs[i]);
    if (!values || values->type != ElementType::kFloat32 || values->dims.empty())
      return std::nullopt;
    values->dims[0] = channels;
    values->bytes.resize(element_count(values->dims) * sizeof(float));
    edit.constants[conv.inputs[i] = widened_name(conv.outputs[0]) + "/" + std::to_string(i)] =
        std::move(*values);
  }
  return conv;
}

}  // namespace

Graph with_whole_blocks(const Graph& graph, int64_t block) {
  constexpr int kSliceByInputs = 10;
  GraphEdit edit{.prune = true};
  for (const Node& conv : graph.nodes()) {
    const auto dims = conv.op == "Conv" ? graph.constant_dims(input_of(conv, 1)) : std::nullopt;
    if (!dims || dims->size() != 4 || (*dims)[0] % block == 0 ||
        conv.attribute<int64_t>("group", 1) != 1)
      continue;
    const int64_t channels = (*dims)[0];
    const std::vector<const Node*> chain = channelwise_from(graph, conv);
    if (std::ranges::none_of(
            chain, [](const Node* node) { return is_op(*node, {"MaxPool", "AveragePool"}); }))
      continue;
    const std::optional<Node> wide =
        widened_conv(graph, conv, channels + block - channels % block, edit);
    if (!wide) continue;
    for (const Node* node : chain) {
      Node copy = node == &conv ? *wide : *node;
      if (node != &conv) copy.inputs[0] = widened_name(copy.inputs[0]);
      const std::string tensor = std::exchange(copy.outputs[0], widened_name(node->outputs[0]));
      Node cut{"Slice", {copy.outputs[0]}, {tensor}};
      for (const auto& [name, value] :
           {std::pair<const char*, int64_t>{"starts", 0}, {"ends", channels}, {"axes", 1}}) {
        if (graph.opset() < kSliceByInputs) {
          cut.attributes[name] = Dims{value};
        } else {
          edit.constants[cut.inputs.emplace_back(widened_name(tensor) + "/" + name)] =
              Tensor::of_ints({1}, std::array{value});
        }
      }
      edit.remove_nodes.push_back(tensor);
      edit.add_nodes.insert(edit.add_nodes.end(), {std::move(copy), std::move(cut)});
    }
  }
  return edit.add_nodes.empty() ? graph : graph.edited(edit);
}

}  // namespace nnfuzz
