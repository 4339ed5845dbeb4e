#include "runtime/model.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/error.h"
#include "base/json.h"
#include "graph/operators.h"
#include "graph/taps.h"
#include "runtime/trial.h"

namespace nnfuzz {
namespace {

std::vector<std::string> stored_class_names(const Graph& graph) {
  const Json names = Json::parse(graph.metadata(kClassesKey), nullptr, false);
  if (!names.is_array() || !std::ranges::all_of(names, &Json::is_string)) return {};
  return names.get<std::vector<std::string>>();
}

ModelSpec with_defaults(ModelSpec spec, const Graph& graph) {
  if (spec.preprocess.empty()) spec.preprocess = graph.metadata(kPreprocessKey);
  if (spec.preprocess.empty()) spec.preprocess = spec.inherited.preprocess;
  if (spec.output.empty() &&
      std::ranges::count(graph.outputs(), spec.inherited.output, &Port::name) > 0) {
    spec.output = spec.inherited.output;
  }
  return spec;
}

// Each weight is used once for every position of its layer's output.
double multiply_adds(const Graph& graph, const Node& node, const Dims& output) {
  const auto weights = graph.constant_dims(stored_constant(graph, weights_of(graph, node)));
  if (!weights || output.empty()) return 0;
  const int64_t features = is_convolution(node) && output.size() > 1 ? output[1] : output.back();
  return static_cast<double>(element_count(*weights)) * static_cast<double>(element_count(output)) /
         static_cast<double>(std::max<int64_t>(features, 1));
}

}  // namespace

Model::Model(const ModelSpec& spec, const Taps& taps) : Model(Graph::load(spec.path), spec, taps) {}

Model::Model(Graph graph, ModelSpec spec, const Taps& taps)
    : graph_(std::move(graph)),
      spec_(with_defaults(std::move(spec), graph_)),
      input_(find_image_input(graph_, spec_)),
      output_(find_score_output(graph_, spec_)) {
  set_preprocess(spec_.preprocess);
  // An order that the graph left open goes on record, for a run to store and for copies to inherit.
  const bool guessed = input_.layout() == "flat" && input_.shape.channels > 1;
  if (guessed || !spec_.inherited.layout.empty()) spec_.layout = input_.planar ? "nchw" : "nhwc";
  examine(taps);
  class_names_ = output_.class_names.empty() ? stored_class_names(graph_) : output_.class_names;
  if (std::ssize(class_names_) != classes()) class_names_.clear();
  open_session(taps);
}

void Model::set_preprocess(const std::string& spec) {
  const bool bytes = input_.type == ElementType::kUint8;
  preprocess_ = parse_preprocess(!spec.empty() ? spec : bytes ? "raw" : "unit");
  spec_.preprocess = preprocess_.spec;
  if (input_.shape.channels == 1 && preprocess_.apply(1, 0) != preprocess_.apply(1, 2)) {
    throw InputError(
        "{}: takes grey images, and --preprocess {} is for colour; give one mean and std",
        graph_.name(), spec);
  }
}

void Model::examine(const Taps& taps) {
  std::vector<LayerSite> sites;
  if (taps.neurons) {
    sites = taps.layers.empty() ? default_layers(graph_) : named_layers(graph_, taps.layers);
    // A graph with no weighted operation still has its scores.
    if (sites.empty()) sites = named_layers(graph_, {output_.tensor});
  }
  std::vector<const Node*> weighted;
  std::vector<std::string> wanted;
  for (const Node& node : graph_.nodes()) {
    if (weights_of(graph_, node).empty()) continue;
    weighted.push_back(&node);
    wanted.push_back(node.outputs[0]);
  }
  for (const LayerSite& site : sites) wanted.push_back(site.tensor);
  if (!output_.logits.empty()) wanted.push_back(output_.logits);

  const Trial trial = run_trial(graph_, input_, preprocess_, output_.tensor, wanted);
  trial_batch_ = trial.batch;
  batch_dependent_ = trial.batch_dependent;
  forced_batch_ = input_.fixed_batch > 0                 ? trial.batch
                  : trial.batch == 1 || batch_dependent_ ? 1
                                                         : 0;

  const Tensor& scores = trial.tensors.at(output_.tensor);
  const size_t count = element_count(scores.dims);
  scores_per_image_ = static_cast<int>(count / trial.batch);
  if (count == 0 || count % trial.batch != 0 ||
      (scores_per_image_ > 1 && std::ranges::count(scores.dims, scores_per_image_) == 0)) {
    throw InputError("{}: its output '{}' is {}, not one score a class; nnfuzz tests classifiers",
                     graph_.name(), output_.tensor, dims_text(scores.dims));
  }
  score_type_ = scores.type;
  if (!output_.logits.empty()) logit_type_ = trial.tensors.at(output_.logits).type;
  if (output_.kind == ScoreKind::kLogits) {
    output_.kind = kind_by_values(scores.floats(), scores_per_image_);
  }

  for (const Node* node : weighted) {
    const Tensor& result = trial.tensors.at(node->outputs[0]);
    cost_ += multiply_adds(graph_, *node, result.dims) / static_cast<double>(trial.batch);
    low_precision_ = low_precision_ || element_size(result.type) < 4;
  }
  low_precision_ = low_precision_ || std::ranges::any_of(graph_.nodes(), [](const Node& node) {
                     return node.op.find("uantize") != std::string::npos;
                   });

  for (LayerSite& site : sites) {
    const Tensor& tensor = trial.tensors.at(site.tensor);
    const int rank = static_cast<int>(tensor.dims.size());
    const int axis = feature_axis(graph_, site.tensor, rank);
    // Attention blocks may put tokens first or fold them into the batch; one image at a time, the
    // mean over all other axes is still right.
    const bool batch_first =
        rank > 1 && axis > 0 && tensor.dims[0] == static_cast<int64_t>(trial.batch);
    if (rank == 0 || element_size(tensor.type) == 0 || (!batch_first && input_.fixed_batch > 1)) {
      if (taps.layers.empty()) continue;
      throw InputError("{}: tensor '{}' is {}, which has no neurons for each image; choose another",
                       graph_.name(), site.name, dims_text(tensor.dims));
    }
    if (!batch_first) forced_batch_ = 1;
    layers_.push_back(
        {std::move(site), static_cast<int>(tensor.dims[axis]), axis, tensor.dims, tensor.type});
  }
}

void Model::open_session(const Taps& taps) {
  const Graph tappable = layers_.empty() ? graph_ : with_unsigned_activations(graph_);
  TapBuilder builder(tappable, spec_.device.cuda);
  reads_ = {is_floating(score_type_) ? output_.tensor
                                     : builder.as_float(output_.tensor, score_type_)};
  logits_read_ = neurons_read_ = -1;
  if (taps.logits && !output_.logits.empty()) {
    logits_read_ = static_cast<int>(reads_.size());
    reads_.push_back(builder.as_float(output_.logits, logit_type_));
  }
  if (!layers_.empty()) {
    std::vector<TapPoint> points;
    bool single = false;
    for (const Layer& layer : layers_) {
      const int rank = static_cast<int>(layer.dims.size());
      points.push_back({layer.site.tensor, layer.type, rank, layer.axis});
      single = single || layer.axis == 0 || layer.dims[0] != static_cast<int64_t>(trial_batch_);
    }
    neurons_read_ = static_cast<int>(reads_.size());
    reads_.push_back(builder.neurons(points, taps.absolute, single));
  }
  const bool as_loaded =
      reads_.size() == 1 && std::ranges::count(graph_.outputs(), reads_[0], &Port::name) > 0;
  session_ = std::make_shared<Session>(as_loaded ? graph_ : builder.finish(reads_), spec_.device,
                                       spec_.optimization);
}

Model Model::unmodified() const {
  Model plain = *this;
  plain.layers_.clear();
  if (reads_.size() > 1) plain.open_session({});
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
  // On a CPU, as many as spread the cost of a call while the activations still fit the cache.
  constexpr size_t kCpu[] = {50, 10, 1};
  constexpr size_t kCuda[] = {1000, 500, 50};
  const size_t batch = spec_.device.cuda ? kCuda[size_class()] : kCpu[size_class()];
  return forced_batch_ > 1 ? forced_batch_ * std::max<size_t>(batch / forced_batch_, 1) : batch;
}

}  // namespace nnfuzz
