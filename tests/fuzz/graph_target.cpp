#include "graph/graph.h"
#include "graph/layers.h"
#include "graph/quantize.h"
#include "graph/taps.h"
#include "targets.h"

namespace nnfuzz::fuzz {
namespace {

void check_order(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    for (const std::string& input : node.inputs) {
      const Node* producer = graph.producer(input);
      ensure(producer == nullptr || producer < &node, "nodes follow those that they read");
    }
  }
}

void tap(const Graph& graph, const std::vector<LayerSite>& layers, size_t variety) {
  const int rank = 2 + static_cast<int>(variety % 3);
  const ElementType type = variety % 5 == 0 ? ElementType::kFloat16 : ElementType::kFloat32;
  std::vector<TapPoint> points;
  for (const LayerSite& layer : layers) {
    ensure(graph.producer(layer.tensor) != nullptr, "a layer is a node's output");
    points.push_back({layer.tensor, type, rank, feature_axis(graph, layer.tensor, rank)});
  }
  TapBuilder reader(graph);
  const std::string neurons = reader.neurons(points, variety % 2 == 0, variety % 7 == 0);
  const Graph tapped = reader.finish({graph.outputs()[0].name, neurons});
  check_order(tapped);
  ensure(tapped.producer(neurons) != nullptr, "a tap is kept");

  TapBuilder feeder(graph);
  feeder.feed(layers[0].tensor, type);
  check_order(feeder.finish({graph.outputs()[0].name}));
}

}  // namespace

void graph(std::string_view bytes) {
  static const std::filesystem::path folder = saved("weights", std::string(64, '\1')).parent_path();
  const Graph model = Graph::parse(std::string(bytes), "model", folder);
  check_order(model);
  const Graph again = Graph::parse(model.edited({}).serialize(), "again", folder);
  ensure(again.nodes().size() == model.nodes().size(), "an empty edit keeps every node");
  for (const Node& node : model.nodes()) {
    for (const std::string& input : node.inputs) model.constant(input);
    find_layer(model, node.outputs[0]);
  }
  if (const auto layers = default_layers(model); !layers.empty()) tap(model, layers, bytes.size());
  const Quantized half = round_weights_to_half(model, 0.5, 1);
  ensure(half.rounded <= half.weights, "no more weights are rounded than there are");
}

}  // namespace nnfuzz::fuzz
