#include "learn/torch/classifier.h"

#include <algorithm>

#include "base/error.h"
#include "learn/backend.h"
#include "model/predictor.h"

namespace nnfuzz {
namespace {

constexpr size_t kTrialImages = 7;  // a size that no graph is likely to have built in
// Leaves room for float16 models and for a GPU's reduced precision; a wrong operator is far off.
constexpr double kTolerance = 0.02;
constexpr double kLeastProbability = 1e-12;

// The scores; then for each layer its tensor, and what drives it (see Activity).
std::vector<std::string> tensors_to_read(const Model& model) {
  const Head& head = model.head();
  std::vector<std::string> tensors = {head.logits.empty() ? head.tensors[0] : head.logits};
  for (const Layer& layer : model.layers()) {
    const Node* maker = model.graph().producer(layer.site.tensor);
    const bool softmax = maker != nullptr && maker->op == "Softmax";
    tensors.push_back(layer.site.tensor);
    tensors.push_back(softmax ? maker->inputs[0] : layer.site.tensor);
  }
  return tensors;
}

at::Tensor neuron_values(const at::Tensor& tensor, const Layer& layer, int64_t count) {
  if (tensor.numel() == count * layer.neurons) return tensor.reshape({count, layer.neurons});
  Dims positions;
  for (int64_t axis = layer.batch_first ? 1 : 0; axis < tensor.dim(); ++axis) {
    if (axis != layer.axis) positions.push_back(axis);
  }
  // Summing first leaves the gradient a view, where a mean would fill a tensor of the layer's size.
  return tensor.sum(positions).reshape({count, layer.neurons}) *
         (static_cast<double>(count * layer.neurons) / tensor.numel());
}

bool never_negative(const Graph& graph, const std::string& tensor) {
  const Node* maker = graph.producer(tensor);
  if (maker == nullptr) return false;
  if (maker->op.ends_with("Pool")) return never_negative(graph, maker->inputs[0]);
  return maker->op == "Relu" || maker->op == "Sigmoid" || maker->op == "Softmax";
}

double relative_difference(const at::Tensor& ours, const at::Tensor& theirs) {
  const auto difference = (ours.cpu() - theirs).abs().max().item<double>();
  return difference / std::max(theirs.abs().max().item<double>(), 1e-3);
}

}  // namespace

void require_differentiable(const Model& model) {
  model.require_graph("has no gradients to train with");
  if (model.preprocess().is_faulty())
    throw InputError("--preprocess: {} describes a faulty copy; give the SPEC that the model needs",
                     model.preprocess().spec);
  const Network network(model.graph(), at::kCPU, tensors_to_read(model));
}

at::Tensor view_images(ImageSpan images) {
  const Shape shape = images.shape;
  return at::from_blob(
      const_cast<uint8_t*>(images.data),
      {static_cast<int64_t>(images.count), shape.height, shape.width, shape.channels}, at::kByte);
}

at::Tensor to_unit(const at::Tensor& pixels) {
  return pixels.to(at::kFloat).div_(255).permute({0, 3, 1, 2});
}

at::Tensor margins(const at::Tensor& logits, const at::Tensor& labels) {
  constexpr double kFar = 1e9;
  const at::Tensor column = labels.unsqueeze(1);
  return logits.gather(1, column).squeeze(1) - logits.scatter(1, column, -kFar).amax(1);
}

Classifier::Classifier(const Model& model, bool absolute, ImageSpan trial, at::Device device)
    : model_(&model),
      head_(&score_head(model, "train")),
      absolute_(absolute),
      reads_(tensors_to_read(model)),
      network_(model.graph(), device, reads_),
      feed_(model, device) {
  trial.count = std::min(trial.count, kTrialImages);
  const bool takes_batches =
      model.input().batched && std::ranges::all_of(model.layers(), &Layer::batch_first);
  try {
    if (takes_batches && deviation(trial, device) <= kTolerance) return;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a true fault recurs below
  }
  in_chunks_ = true;
  const double found = deviation(trial, device);
  if (!(found <= kTolerance)) {
    throw InputError(
        "{}: its results on LibTorch differ from ONNX Runtime's by {:.1f}%, so its gradients "
        "cannot be trusted; check that it gives finite scores, and export it as float32. An "
        "AveragePool with ceil_mode needs a current ONNX Runtime",
        model.name(), 100 * found);
  }
}

double Classifier::deviation(ImageSpan trial, at::Device device) const {
  Predictor predictor(*model_);
  const PredictionBatch& expected = predictor.predict(trial);
  const auto table = [&](const std::vector<float>& values, size_t columns) {
    const at::Tensor all = at::tensor(values).view({-1, static_cast<int64_t>(columns)});
    return all.slice(0, 0, static_cast<int64_t>(trial.count));
  };
  // Logits are known up to a constant, and those taken from probabilities only down to a floor.
  const bool floored = head_->output.logits.empty() && head_->output.kind != ScoreKind::kLogits;
  const auto comparable = [&](const at::Tensor& logits) {
    return floored ? logits.softmax(1) : logits.log_softmax(1);
  };
  const Activity activity = read(to_unit(view_images(trial).to(device)));
  const double scores = relative_difference(comparable(activity.logits),
                                            comparable(table(expected.all_scores, expected.width)));
  if (!activity.neurons.defined()) return scores;
  return std::max(scores, relative_difference(activity.neurons,
                                              table(expected.all_neurons, expected.neuron_count)));
}

at::Tensor Classifier::to_input(const at::Tensor& images) const {
  const at::Tensor x = feed_(images);
  const Dims dims = model_->input().dims(images.size(0));
  return x.sizes() == dims ? x : x.reshape(dims);
}

at::Tensor Classifier::to_logits(const at::Tensor& scores, int64_t count) const {
  at::Tensor logits = scores.reshape({count, -1});
  const ScoreOutput& output = head_->output;
  if (head_->reversed) logits = logits.flip(1);
  const bool single = logits.size(1) == 1;
  if (output.logits.empty() && output.kind == ScoreKind::kProbabilities) {
    if (single) logits = at::cat({1 - logits, logits}, 1);
    return logits.clamp_min(kLeastProbability).log();
  }
  return single ? at::cat({at::zeros_like(logits), logits}, 1) : logits;
}

Activity Classifier::read_at_once(const at::Tensor& images, const Mode& mode) const {
  const int64_t count = images.size(0);
  const auto tensors = network_.run({{model_->input().name, to_input(images)}}, reads_, mode);
  Activity activity{to_logits(tensors[0], count)};
  if (model_->layers().empty()) return activity;
  std::vector<at::Tensor> neurons;
  std::vector<at::Tensor> drives;
  for (size_t i = 0; i < model_->layers().size(); ++i) {
    const Layer& layer = model_->layers()[i];
    const at::Tensor& tensor = tensors[1 + 2 * i];
    const bool fold = absolute_ && !never_negative(model_->graph(), layer.site.tensor);
    neurons.push_back(neuron_values(fold ? tensor.abs() : tensor, layer, count));
    drives.push_back(is_softmax(i) ? neuron_values(tensors[2 + 2 * i], layer, count)
                                   : neurons.back());
  }
  activity.neurons = at::cat(neurons, 1);
  activity.drives = at::cat(drives, 1);
  return activity;
}

Activity Classifier::read(const at::Tensor& images, Mode mode) const {
  const int64_t declared = std::max(model_->input().fixed_batch, 1);
  if (!in_chunks_) {
    mode.declared_batch = declared;
    return read_at_once(images, mode);
  }
  const int64_t count = images.size(0);
  const int64_t padded = (count + declared - 1) / declared * declared;
  const at::Tensor rows = at::arange(padded, images.options().dtype(at::kLong)).remainder(count);
  std::vector<Activity> parts;
  for (const at::Tensor& chunk : images.index_select(0, rows).split(declared)) {
    parts.push_back(read_at_once(chunk, mode));
  }
  const auto joined = [&](at::Tensor Activity::* field) {
    std::vector<at::Tensor> tensors;
    tensors.reserve(parts.size());
    for (const Activity& part : parts) tensors.push_back(part.*field);
    return tensors[0].defined() ? at::cat(tensors).slice(0, 0, count) : at::Tensor();
  };
  return {joined(&Activity::logits), joined(&Activity::neurons), joined(&Activity::drives)};
}

at::Tensor Classifier::slopes(const at::Tensor& values, const at::Tensor& images) const {
  try {
    if (values.requires_grad()) values.sum().backward({}, false, false, images);
  } catch (const c10::OutOfMemoryError&) {
    throw IoError("{}: out of GPU memory; lower --batch-size", model_->name());
  }
  if (!images.grad().defined()) {
    throw InputError(
        "{}: no gradient leads back to its pixels, as when it casts them to integers; export it "
        "without that step",
        model_->name());
  }
  return images.grad();
}

void Classifier::require_slopes(at::Device device) const {
  const Shape shape = model_->shape();
  const at::Tensor images =
      at::zeros({1, shape.channels, shape.height, shape.width}, device).requires_grad_();
  slopes(read(images).logits, images);
}

}  // namespace nnfuzz
