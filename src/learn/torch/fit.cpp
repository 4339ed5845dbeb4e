#include "learn/fit.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "base/error.h"
#include "base/random.h"
#include "learn/torch/classifier.h"
#include "learn/torch/image_changes.h"
#include "learn/torch/training.h"

namespace nnfuzz {
namespace {

constexpr double kRise = 0.1;
// One image in this many is not mutated, so that clean accuracy holds.
constexpr int64_t kCleanOneIn = 8;

template <typename T>
std::span<const T> values_of(const at::Tensor& on_cpu) {
  return {on_cpu.const_data_ptr<T>(), static_cast<size_t>(on_cpu.numel())};
}

// A short rise, then half a cosine down to zero.
double one_cycle(double progress) {
  if (progress < kRise) return std::max(progress / kRise, 0.05);
  return (1 + std::cos(std::numbers::pi * (progress - kRise) / (1 - kRise))) / 2;
}

class TorchFit : public TorchStage<Fit> {
 public:
  TorchFit(const Model& model, const Samples& samples, const FitSettings& settings,
           const Backend& backend)
      : TorchStage({"loss"}, backend),
        settings_(settings),
        classifier_(model, false, samples.images.span(), device_),
        bank_(samples, device_),
        adam_(classifier_.network(), {.weight_decay = settings.weight_decay}) {
    if (classifier_.network().weights().empty()) {
      throw InputError("{}: it has no weights to train; give a float model", model.name());
    }
    if (settings.mutants) mutants_.emplace(samples.images.span(), *settings.mutants);
    learning_.training = !settings.fine_tune;
    ledger_.keep("classifier", classifier_.network());
    ledger_.keep("adam", adam_.state());
  }

  void step(size_t number, double progress) override {
    const Batch batch = bank_.take(rows(number));
    at::manual_seed(split_key(settings_.key, 1, number));
    const at::Tensor images =
        augment(mutants_ ? with_mutants(batch, split_key(settings_.key, 2, number)) : batch.images,
                settings_.augmentation);
    const at::Tensor loss =
        at::cross_entropy_loss(classifier_.read(images, learning_).logits, batch.labels);
    loss.backward();
    adam_.step(settings_.rate * one_cycle(progress));
    ledger_.record(number, {loss});
  }

  Graph result() override { return classifier_.network().trained(); }

  std::vector<int32_t> predict(ImageSpan images) override {
    const at::NoGradGuard no_gradients;
    std::vector<at::Tensor> parts;
    for (const at::Tensor& part : view_images(images).split(batch())) {
      parts.push_back(classifier_.read(to_unit(part.to(device_))).logits.argmax(1));
    }
    const at::Tensor all = at::cat(parts).to(at::kCPU, at::kInt);
    return {all.const_data_ptr<int32_t>(), all.const_data_ptr<int32_t>() + all.numel()};
  }

 private:
  int64_t batch() const { return static_cast<int64_t>(settings_.batch); }

  at::Tensor with_mutants(const Batch& batch, uint64_t key) {
    const int64_t count = batch.rows.size(0) - batch.rows.size(0) / kCleanOneIn;
    const at::Tensor rows = batch.rows.slice(0, 0, count).cpu();
    const at::Tensor drawn = on_device(mutants_->draw(values_of<int64_t>(rows), key));
    return at::cat(
        {mutants_->tries() > 1 ? hardest(rows, drawn, batch.labels.slice(0, 0, count)) : drawn,
         batch.images.slice(0, count)});
  }

  // Each row's mutant of the least margin, after one signed step of the gradient on its field.
  at::Tensor hardest(const at::Tensor& rows, const at::Tensor& drawn, const at::Tensor& labels) {
    const auto tries = static_cast<int64_t>(mutants_->tries());
    const Mode mode{.bf16 = learning_.bf16};
    at::Tensor chosen;
    {
      const at::NoGradGuard no_gradients;
      const at::Tensor logits = classifier_.read(drawn, mode).logits;
      chosen = margins(logits, labels.repeat_interleave(tries)).view({-1, tries}).argmin(1) +
               at::arange(labels.size(0), labels.options()) * tries;
    }
    at::Tensor images = drawn.index_select(0, chosen);
    if (!mutants_->has_field()) return images;
    images.requires_grad_();
    const at::Tensor losses = -margins(classifier_.read(images, mode).logits, labels);
    const at::Tensor slopes =
        classifier_.slopes(losses, images).permute({0, 2, 3, 1}).cpu().contiguous();
    chosen = chosen.cpu();
    return on_device(mutants_->refine(values_of<int64_t>(rows), values_of<int64_t>(chosen),
                                      values_of<float>(slopes)));
  }

  at::Tensor on_device(ImageSpan images) const { return to_unit(view_images(images).to(device_)); }

  // The last batch of a pass is filled up from its start: batch normalisation needs full ones.
  at::Tensor rows(size_t number) {
    const size_t steps = steps_per_epoch(bank_.size(), settings_.batch);
    if (pass_ != number / steps) {
      pass_ = number / steps;
      at::manual_seed(split_key(settings_.key, 0, *pass_));
      const at::Tensor places = at::arange(static_cast<int64_t>(steps) * batch(), bank_.indices());
      order_ = at::randperm(bank_.size(), bank_.indices()).take(places.remainder(bank_.size()));
    }
    return order_.narrow(0, static_cast<int64_t>(number % steps) * batch(), batch());
  }

  FitSettings settings_;
  Classifier classifier_;
  ImageBank bank_;
  Adam adam_;
  std::optional<TrainingMutants> mutants_;
  std::optional<size_t> pass_;
  at::Tensor order_;
};

}  // namespace

std::unique_ptr<Fit> start_fit(const Model& model, const Samples& samples,
                               const FitSettings& settings, const Backend& backend) {
  return std::make_unique<TorchFit>(model, samples, settings, backend);
}

}  // namespace nnfuzz
