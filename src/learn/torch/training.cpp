#include "learn/torch/training.h"

#include <ATen/Parallel.h>
#include <malloc.h>
#include <torch/headeronly/version.h>

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "learn/torch/classifier.h"

namespace nnfuzz {
namespace {

constexpr double kFigureMomentum = 0.03;

void require_gpu(Device device) {
  const auto count = at::hasCUDA() ? static_cast<int>(at::getNumGPUs()) : 0;
  if (device.index < count) return;
  if (count > 0) {
    throw InputError("--device {}: there is no such GPU; the last is cuda:{}", device.text(),
                     count - 1);
  }
  throw InputError("--device {}: {}; use --device cpu, or see docs/training.md", device.text(),
                   at::Context::hasCUDART() ? "LibTorch finds no CUDA GPU"
                                            : "this build's LibTorch has no CUDA support");
}

}  // namespace

Backend open_backend(Device device, const std::string& precision, int threads) {
  if (device.cuda) require_gpu(device);
  at::set_num_threads(threads);
  at::globalContext().setBenchmarkCuDNN(true);
  // Each step frees and allocates the same large buffers. Were they handed back to the system,
  // every page of them would fault again.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  // A GPU already multiplies float32 in reduced precision; casts would only add launches.
  const bool native = !device.cuda && __builtin_cpu_supports("avx512bf16");
  return {device, precision == "bf16" || (precision == "auto" && native)};
}

std::string torch_version() { return TORCH_VERSION; }

at::Device torch_device(const Backend& backend) { return {backend.device.text()}; }

Adam::Adam(const Network& network, AdamSettings settings) : settings_(settings) {
  for (const auto& [name, weight] : network.weights()) {
    slots_.push_back({name, weight, at::zeros_like(weight), at::zeros_like(weight),
                      at::zeros({}, weight.options())});
    weight.requires_grad_();
  }
}

void Adam::step(double rate) {
  const at::NoGradGuard no_gradients;
  std::vector<at::Tensor> weights, gradients, means, squares, steps;
  for (Slot& slot : slots_) {
    if (!slot.weight.grad().defined()) continue;
    weights.push_back(slot.weight);
    gradients.push_back(std::exchange(slot.weight.mutable_grad(), {}));
    means.push_back(slot.mean);
    squares.push_back(slot.square);
    steps.push_back(slot.steps);
  }
  at::_foreach_add_(steps, 1);
  at::_fused_adamw_(weights, gradients, means, squares, {}, steps, rate, settings_.beta1,
                    settings_.beta2, settings_.weight_decay, 1e-8, false, false);
}

std::vector<at::Tensor> Adam::weights() const {
  std::vector<at::Tensor> all;
  all.reserve(slots_.size());
  for (const Slot& slot : slots_) all.push_back(slot.weight);
  return all;
}

NamedTensors Adam::state() const {
  NamedTensors state;
  for (const Slot& slot : slots_) {
    state[slot.name + "/mean"] = slot.mean;
    state[slot.name + "/square"] = slot.square;
    state[slot.name + "/steps"] = slot.steps;
  }
  return state;
}

ImageBank::ImageBank(const Samples& samples, at::Device device)
    : pixels_(view_images(samples.images.span()).to(device)),
      labels_(at::tensor(samples.labels).to(device, at::kLong)) {}

Batch ImageBank::take(const at::Tensor& rows) const {
  return {rows, to_unit(pixels_.index_select(0, rows)), labels_.index_select(0, rows)};
}

Batch ImageBank::draw(size_t count) const {
  return take(at::randint(size(), {static_cast<int64_t>(count)}, indices()));
}

Ledger::Ledger(std::vector<std::string> figures, at::Device device)
    : names_(std::move(figures)), means_(at::zeros({std::ssize(names_)}, device)) {
  keep("figures", {{names_[0], means_}});
}

void Ledger::keep(const std::string& prefix, const NamedTensors& tensors) {
  for (const auto& [name, tensor] : tensors) kept_[fmt::format("{}/{}", prefix, name)] = tensor;
}

void Ledger::keep(const std::string& prefix, const Network& network) {
  keep(prefix, network.weights());
  keep(prefix, network.statistics());
}

void Ledger::record(size_t step, const std::vector<at::Tensor>& values) {
  const at::NoGradGuard no_gradients;
  means_.lerp_(at::stack(values), std::max(kFigureMomentum, 1.0 / static_cast<double>(step + 1)));
}

Figures Ledger::figures() const {
  const std::vector<float> values = from_torch(means_).floats();
  Figures figures;
  for (size_t i = 0; i < names_.size(); ++i) figures.emplace_back(names_[i], values[i]);
  return figures;
}

StageState Ledger::save() const {
  StageState state;
  for (const auto& [name, tensor] : kept_) state[name] = from_torch(tensor);
  return state;
}

bool Ledger::restore(const StageState& state) {
  const at::NoGradGuard no_gradients;
  for (const auto& [name, tensor] : kept_) {
    const auto found = state.find(name);
    if (found == state.end()) continue;
    if (tensor.sizes() != found->second.dims) return false;
    tensor.copy_(to_torch(found->second));
  }
  return true;
}

}  // namespace nnfuzz
