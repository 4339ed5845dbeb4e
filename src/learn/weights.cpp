#include "learn/weights.h"

#include <map>
#include <vector>

namespace nnfuzz {
namespace {

bool is_made_by(const Graph& graph, const std::string& tensor, const std::set<std::string>& ops) {
  const Node* producer = graph.producer(tensor);
  return producer != nullptr && ops.contains(producer->op);
}

std::vector<size_t> learned_inputs(const Graph& graph, const Node& node) {
  static const std::map<std::string, std::vector<size_t>> kInputs = {
      {"BatchNormalization", {1, 2}},
      {"Conv", {1, 2}},
      {"ConvTranspose", {1, 2}},
      {"Gather", {0}},
      {"Gemm", {0, 1, 2}},
      {"GroupNormalization", {1, 2}},
      {"InstanceNormalization", {1, 2}},
      {"LayerNormalization", {1, 2}},
      {"MatMul", {0, 1}},
      {"PRelu", {1}}};
  if (const auto found = kInputs.find(node.op); found != kInputs.end()) return found->second;
  if (node.op != "Add") return {};
  for (const size_t side : {0, 1}) {
    if (is_made_by(graph, node.inputs[side], {"Conv", "Gemm", "MatMul"})) return {1 - side};
  }
  return {};
}

// Adds the floating constant behind an input: exporters leave reshapes and casts in front of some.
void add_source(const Graph& graph, const Node& node, size_t input, std::set<std::string>& names) {
  if (input >= node.inputs.size()) return;
  std::string tensor = node.inputs[input];
  if (tensor.empty() || graph.is_activation(tensor)) return;
  while (is_made_by(graph, tensor,
                    {"Cast", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze"})) {
    tensor = graph.producer(tensor)->inputs[0];
  }
  const auto value = graph.constant(tensor);
  if (value && is_floating(value->type)) names.insert(tensor);
}

}  // namespace

WeightNames find_weights(const Graph& graph) {
  WeightNames names;
  for (const Node& node : graph.nodes()) {
    for (const size_t input : learned_inputs(graph, node)) {
      add_source(graph, node, input, names.learned);
    }
    if (node.op != "BatchNormalization") continue;
    for (const size_t input : {3, 4}) add_source(graph, node, input, names.statistics);
  }
  for (const std::string& name : names.statistics) names.learned.erase(name);
  for (const std::string& name : names.learned) {
    names.count += element_count(*graph.constant_dims(name));
  }
  return names;
}

}  // namespace nnfuzz
