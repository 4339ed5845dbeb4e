#include "learn/fit.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "base/error.h"
#include "base/random.h"
#include "learn/torch/classifier.h"
#include "learn/torch/training.h"

namespace nnfuzz {
namespace {

constexpr double kRise = 0.1;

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
    learning_.training = !settings.fine_tune;
    ledger_.keep("classifier", classifier_.network());
    ledger_.keep("adam", adam_.state());
  }

  void step(size_t number, double progress) override {
    const Batch batch = bank_.take(rows(number));
    at::manual_seed(split_key(settings_.key, 1, number));
    const at::Tensor images = augment(batch.images, settings_.augmentation);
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
  std::optional<size_t> pass_;
  at::Tensor order_;
};

}  // namespace

std::unique_ptr<Fit> start_fit(const Model& model, const Samples& samples,
                               const FitSettings& settings, const Backend& backend) {
  return std::make_unique<TorchFit>(model, samples, settings, backend);
}

}  // namespace nnfuzz
