#include "triage/layer_pairs.h"

#include <set>

#include "graph/operators.h"
#include "runtime/trial.h"

namespace nnfuzz {
namespace {

// A quantizer rounds the inputs of the nodes that it quantizes. Where it has left a layer's last
// node in float, the rounding that follows is for the next layer, and so counts for that one.
std::string before_rounding_for_others(const Graph& graph, const std::string& tensor) {
  const Node* restoring = graph.producer(tensor);
  if (restoring == nullptr || restoring->op != "DequantizeLinear") return tensor;
  const Node* rounding = graph.producer(restoring->inputs[0]);
  if (rounding == nullptr || rounding->op != "QuantizeLinear") return tensor;
  const Node* last = graph.producer(rounding->inputs[0]);
  const auto is_float = [&](const std::string& input) {
    const Node* source = graph.producer(input);
    return graph.is_activation(input) && (source == nullptr || source->op != "DequantizeLinear");
  };
  const bool is_output = std::ranges::count(graph.outputs(), tensor, &Port::name) > 0;
  return last != nullptr && !is_output && std::ranges::any_of(last->inputs, is_float)
             ? rounding->inputs[0]
             : tensor;
}

std::vector<LayerPair> propose_pairs(const std::vector<LayerSite>& layers, const Graph& other) {
  const std::vector<LayerSite> theirs = default_layers(other);
  std::vector<LayerPair> pairs;
  for (const LayerSite& layer : layers) {
    if (const auto site = find_layer(other, layer.name)) pairs.push_back({layer, site->tensor});
  }
  if (pairs.size() < layers.size() && theirs.size() == layers.size()) {
    pairs.clear();
    for (size_t i = 0; i < layers.size(); ++i) pairs.push_back({layers[i], theirs[i].tensor});
  }
  return pairs;
}

// The nodes between the layers and that output, the last first.
std::vector<std::string> tail_of(const Graph& graph, const std::string& output,
                                 const std::vector<LayerSite>& layers) {
  std::set<std::string> wanted{output};
  std::vector<std::string> nodes;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    const auto is_in_the_tail = [&](const std::string& tensor) {
      return wanted.contains(tensor) && graph.is_activation(tensor) &&
             std::ranges::count(layers, tensor, &LayerSite::tensor) == 0;
    };
    if (std::ranges::none_of(node->outputs, is_in_the_tail)) continue;
    nodes.push_back(node_name(*node));
    wanted.insert(node->inputs.begin(), node->inputs.end());
  }
  return nodes;
}

// A detector's copy is often ruined after its last layer, where boxes and scores share one scale.
void add_tails(const Model& main, const Model& other, const std::vector<LayerSite>& layers,
               std::vector<LayerPair>& pairs) {
  const std::vector<std::string>& outputs = main.head().tensors;
  if (outputs.size() != other.head().tensors.size()) return;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string& theirs = other.head().tensors[i];
    const std::vector<std::string> nodes = tail_of(main.graph(), outputs[i], layers);
    if (!nodes.empty() && std::ranges::count(pairs, theirs, &LayerPair::other) == 0)
      pairs.push_back({{outputs[i], outputs[i], nodes}, theirs});
  }
}

// Keeps the pairs that have one shape, and notes their types.
void check_pairs(const Model& main, const Model& other, LayerPairs& pairs) {
  const auto trial = [&](const Model& model, auto name_of) {
    std::vector<std::string> names{model.head().tensors[0]};
    std::ranges::transform(pairs.all, std::back_inserter(names), name_of);
    ImageInput input = model.input();
    if (input.fixed_batch == 0) input.fixed_batch = static_cast<int>(pairs.batch);
    return run_trial(model.spec().onnxruntime, model.graph(), input, model.preprocess(), names)
        .tensors;
  };
  const auto ours = trial(main, [](const LayerPair& pair) { return pair.main.tensor; });
  const auto theirs = trial(other, [](const LayerPair& pair) { return pair.other; });
  for (LayerPair& pair : pairs.all) {
    pair.main_type = ours.at(pair.main.tensor).type;
    pair.other_type = theirs.at(pair.other).type;
  }
  std::erase_if(pairs.all, [&](const LayerPair& pair) {
    const bool holds_amounts =
        is_floating(pair.main_type) || quantization_of(main.graph(), pair.main.tensor);
    return !holds_amounts || ours.at(pair.main.tensor).dims != theirs.at(pair.other).dims;
  });
}

}  // namespace

LayerPairs pair_layers(const Model& main, const Model& other) {
  const std::vector<LayerSite> layers = default_layers(main.graph());
  LayerPairs pairs{propose_pairs(layers, other.graph()), layers.size()};
  pairs.batch = std::max({main.input().fixed_batch, other.input().fixed_batch, 1});
  if (!is_quantized(main.graph())) {
    for (LayerPair& pair : pairs.all)
      pair.other = before_rounding_for_others(other.graph(), pair.other);
  }
  // Where only one classifier ends in a softmax, the two outputs are not alike, though their names
  // may be.
  if (main.head().score_kind == other.head().score_kind) {
    add_tails(main, other, layers, pairs.all);
  } else if (!other.head().logits.empty()) {
    for (LayerPair& pair : pairs.all) {
      if (pair.other == other.head().tensors[0]) pair.other = other.head().logits;
    }
  }
  check_pairs(main, other, pairs);
  pairs.unmatched = std::ranges::count_if(layers, [&](const LayerSite& layer) {
    return std::ranges::none_of(
        pairs.all, [&](const LayerPair& pair) { return pair.main.tensor == layer.tensor; });
  });
  return pairs;
}

}  // namespace nnfuzz
