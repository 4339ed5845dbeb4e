#include "runtime/tapping.h"

#include <algorithm>

#include "base/error.h"
#include "graph/taps.h"

namespace nnfuzz {

std::vector<LayerSite> sites_to_tap(const Graph& graph, const Signature& signature,
                                    const Taps& taps) {
  if (!taps.neurons) return {};
  auto sites = taps.layers.empty() ? default_layers(graph) : named_layers(graph, taps.layers);
  // A graph with no weighted operation still has its scores.
  return sites.empty() ? named_layers(graph, {signature.outputs[0].name}) : sites;
}

std::vector<Layer> measure_layers(const Graph& graph, std::vector<LayerSite> sites,
                                  const Taps& taps, const Trial& trial) {
  std::vector<Layer> layers;
  for (LayerSite& site : sites) {
    const Tensor& tensor = trial.tensors.at(site.tensor);
    const int rank = static_cast<int>(tensor.dims.size());
    const int axis = feature_axis(graph, site.tensor, rank);
    const bool batch_first =
        rank > 1 && axis > 0 && tensor.dims[0] == static_cast<int64_t>(trial.batch);
    if (rank == 0 || element_size(tensor.type) == 0 ||
        (!batch_first && trial.fixed && trial.batch > 1)) {
      if (taps.layers.empty()) continue;
      throw InputError("{}: tensor '{}' is {}, which has no neurons for each image; choose another",
                       graph.name(), site.name, dims_text(tensor.dims));
    }
    layers.push_back({std::move(site), static_cast<int>(tensor.dims[axis]), axis, tensor.dims,
                      tensor.type, batch_first});
  }
  return layers;
}

TappedGraph add_taps(const Graph& graph, const Signature& signature,
                     const std::vector<Layer>& layers, const Taps& taps, Device device) {
  const Graph tappable = layers.empty() ? graph : with_unsigned_activations(graph);
  TapBuilder builder(tappable, device.cuda);
  Reads reads;
  const auto read = [&](std::string tensor) {
    reads.tensors.push_back(std::move(tensor));
    return static_cast<int>(reads.tensors.size()) - 1;
  };
  for (const auto& [name, type, dims] : signature.outputs)
    read(type == ElementType::kUnknown || is_floating(type) ? name : builder.as_float(name, type));
  if (taps.logits && !signature.logits.name.empty())
    reads.logits = read(builder.as_float(signature.logits.name, signature.logits.type));
  if (!layers.empty()) {
    std::vector<TapPoint> points;
    points.reserve(layers.size());
    for (const Layer& layer : layers) {
      points.push_back(
          {layer.site.tensor, layer.type, static_cast<int>(layer.dims.size()), layer.axis});
    }
    const bool single = !std::ranges::all_of(layers, &Layer::batch_first);
    reads.neurons = read(builder.neurons(points, taps.absolute, single));
  }
  for (const std::string& output : taps.outputs) read(output);
  const bool as_loaded = reads.logits < 0 && reads.neurons < 0 &&
                         std::ranges::count(graph.outputs(), reads.tensors[0], &Port::name) > 0;
  if (as_loaded) return {graph, reads};
  const Graph tapped = builder.finish(reads.tensors);
  if (layers.empty() || device.cuda) return {tapped, reads};
  return {with_whole_blocks(tapped, __builtin_cpu_supports("avx512f") ? 16 : 8), reads};
}

}  // namespace nnfuzz
