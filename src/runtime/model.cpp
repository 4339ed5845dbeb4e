#include "runtime/model.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"

namespace nnfuzz {
namespace {

ModelSpec with_defaults(ModelSpec spec, const Graph& graph) {
  if (spec.preprocess.empty()) spec.preprocess = graph.metadata(kPreprocessKey);
  if (spec.preprocess.empty()) spec.preprocess = spec.inherited.preprocess;
  if (spec.output.empty() &&
      std::ranges::count(graph.outputs(), spec.inherited.output, &Port::name) > 0) {
    spec.output = spec.inherited.output;
  }
  return spec;
}

}  // namespace

Model::Model(const ModelSpec& spec, const Taps& taps) : Model(Graph::load(spec.path), spec, taps) {}

Model::Model(Graph graph, ModelSpec spec, const Taps& taps)
    : graph_(std::move(graph)),
      spec_(with_defaults(std::move(spec), graph_)),
      signature_{find_image_input(graph_, spec_), find_score_output(graph_, spec_)} {
  set_preprocess(spec_.preprocess);
  // An order that the graph left open goes on record, for a run to store and for copies to inherit.
  const bool guessed = input().layout() == "flat" && shape().channels > 1;
  if (guessed || !spec_.inherited.layout.empty()) spec_.layout = input().planar ? "nchw" : "nhwc";

  // One trial run serves the signature, the cost and the taps.
  std::vector<LayerSite> sites = sites_to_tap(graph_, signature_, taps);
  std::vector<std::string> wanted = tensors_for_cost(graph_);
  for (const LayerSite& site : sites) wanted.push_back(site.tensor);
  if (!output().logits.empty()) wanted.push_back(output().logits);
  const Trial trial = run_trial(graph_, input(), preprocess_, output().tensor, wanted);
  complete_signature(signature_, graph_, trial);
  cost_ = measure_cost(graph_, trial);
  layers_ = measure_layers(graph_, signature_, std::move(sites), taps, trial);
  if (!std::ranges::all_of(layers_, &Layer::batch_first)) signature_.forced_batch = 1;
  open_session(taps);
}

void Model::set_preprocess(const std::string& spec) {
  const bool bytes = input().type == ElementType::kUint8;
  preprocess_ = parse_preprocess(!spec.empty() ? spec : bytes ? "raw" : "unit");
  spec_.preprocess = preprocess_.spec;
  if (input().shape.channels == 1 && preprocess_.apply(1, 0) != preprocess_.apply(1, 2)) {
    throw InputError(
        "{}: takes grey images, and --preprocess {} is for colour; give one mean and std",
        graph_.name(), spec);
  }
}

void Model::open_session(const Taps& taps) {
  const TappedGraph tapped = add_taps(graph_, signature_, layers_, taps, spec_.device);
  reads_ = tapped.reads;
  session_ = std::make_shared<Session>(tapped.graph, spec_.device, spec_.optimization);
}

Model Model::unmodified() const {
  Model plain = *this;
  plain.layers_.clear();
  if (reads_.tensors.size() > 1) plain.open_session({});
  return plain;
}

Model Model::with_preprocess(const std::string& spec) const {
  Model other = *this;
  other.set_preprocess(spec);
  return other;
}

std::vector<int> Model::layer_sizes() const {
  const auto sizes = layers_ | std::views::transform(&Layer::neurons);
  return {sizes.begin(), sizes.end()};
}

std::vector<std::string> Model::layer_names() const {
  const auto names = layers_ | std::views::transform([](auto& layer) { return layer.site.name; });
  return {names.begin(), names.end()};
}

int Model::neurons() const {
  int total = 0;
  for (const Layer& layer : layers_) total += layer.neurons;
  return total;
}

size_t Model::good_batch() const {
  const size_t batch = spec_.device.cuda ? budgets().cuda_batch : budgets().cpu_batch;
  const size_t forced = signature_.forced_batch;
  return forced > 1 ? forced * std::max<size_t>(batch / forced, 1) : batch;
}

}  // namespace nnfuzz
