#include "graph/layers.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "graph/operators.h"

namespace nnfuzz {
namespace {

// Nodes live in one array in execution order, so a set of their addresses is in that order too.
using NodeSet = std::set<const Node*>;

// The nodes that read a tensor's values, not just its shape.
NodeSet readers(const Graph& graph, const std::string& tensor) {
  NodeSet nodes;
  for (const Node* node : graph.consumers(tensor)) {
    if (graph.is_activation(node->outputs[0])) nodes.insert(node);
  }
  return nodes;
}

// A residual add, or the product that rescales a dynamically quantized result.
bool joins_layer(const Graph& graph, const Node& node, const std::string& tensor) {
  if (is_op(node, {"Add", "Sum", "QLinearAdd"})) return true;
  const Node* cast = graph.producer(tensor);
  if (node.op != "Mul" || cast == nullptr || cast->op != "Cast") return false;
  const Node* integer = graph.producer(input_of(*cast, 0));
  return integer != nullptr && integer->op.ends_with("Integer");
}

// The shortest run of pointwise nodes after `tensor` through whose last output everything flows.
// That is one node for Relu, and a small diamond for SiLU or GELU written out. Empty if none.
std::vector<const Node*> next_stage(const Graph& graph, const std::string& tensor) {
  constexpr size_t kLongestActivation = 16;
  NodeSet pending = readers(graph, tensor);
  if (pending.size() == 1) {
    const Node* only = *pending.begin();
    if (only->op == "Transpose" || joins_layer(graph, *only, tensor)) return {only};
  }
  std::set<std::string> inside{tensor};
  std::vector<const Node*> stage;
  while (!pending.empty() && stage.size() < kLongestActivation) {
    const Node* node = pending.extract(pending.begin()).value();
    const bool closed = std::ranges::all_of(node->inputs, [&](const std::string& input) {
      return inside.contains(input) || !graph.is_activation(input);
    });
    if (!closed || !is_pointwise(*node)) break;
    stage.push_back(node);
    if (pending.empty()) return stage;
    inside.insert(node->outputs[0]);
    pending.merge(readers(graph, node->outputs[0]));
  }
  return {};
}

// ONNX Runtime's quantizer adds these to the float model's tensor names.
std::string original_name(std::string name) {
  for (const std::string_view suffix : {"_quantized", "_QuantizeLinear_Input"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return name;
}

// Follows the conversions that a tensor goes through before anything else reads it.
std::string after_conversions(const Graph& graph, std::string tensor) {
  for (NodeSet next = readers(graph, tensor); next.size() == 1; next = readers(graph, tensor)) {
    const Node& node = **next.begin();
    if (!is_op(node, {"QuantizeLinear", "DequantizeLinear"})) break;
    tensor = node.outputs[0];
  }
  return tensor;
}

LayerSite weighted_layer(const Graph& graph, const Node& start) {
  LayerSite site{start.outputs[0], {}, {node_name(start)}};
  std::string tensor = site.name;
  for (auto stage = next_stage(graph, tensor); !stage.empty(); stage = next_stage(graph, tensor)) {
    const Node& last = *stage.back();
    tensor = last.outputs[0];
    if (last.op == "Transpose" || is_conversion(last)) continue;
    site.name = tensor;
    for (const Node* node : stage) site.nodes.push_back(node_name(*node));
  }
  site.tensor = after_conversions(graph, site.name);
  site.name = original_name(site.name);
  return site;
}

}  // namespace

std::vector<LayerSite> default_layers(const Graph& graph) {
  // A projection shortcut and its main branch end in one tensor, and so make one layer.
  std::map<const Node*, LayerSite> by_end;
  for (const Node& node : graph.nodes()) {
    const std::string& output = node.outputs[0];
    LayerSite site;
    if (output.empty()) continue;
    if (!weights_of(graph, node).empty()) {
      site = weighted_layer(graph, node);
    } else if (is_pooling(graph, node)) {
      site = {original_name(output), after_conversions(graph, output), {node_name(node)}};
    } else {
      continue;
    }
    const auto [entry, added] = by_end.emplace(graph.producer(site.tensor), site);
    if (!added) entry->second.nodes.insert(entry->second.nodes.begin(), site.nodes.front());
  }
  std::vector<LayerSite> layers;
  layers.reserve(by_end.size());
  for (auto& [end, site] : by_end) layers.push_back(std::move(site));
  return layers;
}

std::optional<LayerSite> find_layer(const Graph& graph, const std::string& name) {
  for (const std::string& tensor : {name, name + "_quantized", name + "_QuantizeLinear_Input"}) {
    const Node* node = graph.producer(tensor);
    if (node != nullptr && graph.is_activation(tensor)) {
      return LayerSite{name, after_conversions(graph, tensor), {node_name(*node)}};
    }
  }
  return std::nullopt;
}

std::vector<LayerSite> named_layers(const Graph& graph, const std::vector<std::string>& names) {
  std::vector<LayerSite> layers;
  for (const std::string& name : names) {
    auto site = find_layer(graph, name);
    if (!site) {
      throw InputError(
          "{}: has no layer '{}'; `nnfuzz inspect --tensors` lists what --layers takes",
          graph.name(), name);
    }
    if (std::ranges::count(names, name) > 1) {
      throw InputError("--layers: '{}' is named twice; name each layer once", name);
    }
    layers.push_back(std::move(*site));
  }
  return layers;
}

int feature_axis(const Graph& graph, const std::string& tensor, int rank) {
  int axis = rank == 3 ? 2 : 1;  // tokens by features, unless the graph says otherwise
  std::vector<Dims> permutations;
  for (const Node* node = graph.producer(tensor); node != nullptr;) {
    if (is_convolution(*node) || node->op.ends_with("Pool") || node->op == "BatchNormalization") {
      axis = node->attribute<int64_t>("channels_last", 0) != 0 ? rank - 1 : 1;
      break;
    }
    if (!weights_of(graph, *node).empty() || node->op == "LayerNormalization") {
      axis = rank - 1;
      break;
    }
    if (node->op == "Transpose") {
      permutations.push_back(node->attribute("perm", Dims{}));
    } else if (!is_pointwise(*node) && !is_op(*node, {"Concat", "Pad", "ReduceMean"})) {
      break;
    }
    // Of two branches, the later one is the layer's own; the earlier is its shortcut.
    const Node* latest = nullptr;
    for (const std::string& input : node->inputs) {
      if (graph.is_activation(input)) latest = std::max(latest, graph.producer(input), std::less{});
    }
    node = latest;
  }
  for (auto order = permutations.rbegin(); order != permutations.rend(); ++order) {
    const auto place = std::ranges::find(*order, axis);
    axis = place == order->end() ? rank - 1 - axis : static_cast<int>(place - order->begin());
  }
  return std::clamp(axis, 0, std::max(rank - 1, 0));
}

}  // namespace nnfuzz
