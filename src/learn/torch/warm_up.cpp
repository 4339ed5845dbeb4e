// The default method's warm-up: a conditional VAE whose decoder is the generator.
#include <algorithm>

#include "base/random.h"
#include "learn/gan_networks.h"
#include "learn/torch/valid_method.h"

namespace nnfuzz {
namespace {

using namespace valid_method;

constexpr double kWarmUpRate = 2e-3;
constexpr double kDivergenceWeight = 0.4;

class WarmUp : public TorchStage<> {
 public:
  explicit WarmUp(const GanTask& task)
      : TorchStage({"squared error", "divergence"}, task.backend),
        settings_(task.settings),
        layout_only_(task.features != nullptr),
        bank_(task.samples, device_),
        generator_(new_generator(task), device_),
        encoder_(posterior_encoder(task.info, split_key(settings_.key, kEncoder)), device_),
        generator_adam_(generator_, {}),
        encoder_adam_(encoder_, {}),
        posteriors_(task, device_, ledger_) {
    ledger_.keep("generator", generator_);
    ledger_.keep("encoder", encoder_);
    ledger_.keep("decoder adam", generator_adam_.state());
    ledger_.keep("encoder adam", encoder_adam_.state());
  }

  void step(size_t number, double progress) override {
    at::manual_seed(split_key(settings_.key, kWarmUpStep, number));
    const Batch batch = bank_.draw(settings_.batch);
    const auto [mean, log_variance] = encode(batch);
    const at::Tensor noise = mean + (log_variance / 2).exp() * at::randn_like(mean);
    // The transformers sit this stage out; they start as nearly no change.
    const auto encoded =
        generator_.run({{"noise", noise}, {"class", batch.labels}}, {"encoded"}, learning_);
    const auto drawn = generator_.run({{"transformed", encoded[0]}}, {"image"}, learning_);
    const at::Tensor error = squared_distances(drawn[0], batch.images).mean();
    const at::Tensor divergence =
        (mean.square() + log_variance.exp() - log_variance - 1).sum(1).mean() / 2;
    (error + kDivergenceWeight * divergence).backward();
    const double rate = kWarmUpRate * decay(progress) * std::min(1.0, (number + 1) / 30.0);
    generator_adam_.step(rate);
    encoder_adam_.step(rate);
    ledger_.record(number,
                   {strays(drawn[0].detach(), batch.images, layout_only_).mean(), divergence});
  }

  void finish() override {
    const at::NoGradGuard no_gradients;
    for (const at::Tensor& rows : at::arange(bank_.size(), bank_.indices()).split(256)) {
      const auto [mean, log_variance] = encode(bank_.take(rows));
      posteriors_.means.index_copy_(0, rows, mean);
      posteriors_.deviations.index_copy_(0, rows, (log_variance / 2).exp());
    }
    posteriors_.error.fill_(figures()[0].second);
  }

  Graph result() override { return generator_.trained(); }

 private:
  std::pair<at::Tensor, at::Tensor> encode(const Batch& batch) const {
    const auto out = encoder_.run({{"image", batch.images}, {"class", batch.labels}},
                                  {"mean", "log_variance"}, learning_);
    return {out[0], out[1].clamp(-12, 4)};
  }

  GanSettings settings_;
  bool layout_only_;
  ImageBank bank_;
  Network generator_;
  Network encoder_;
  Adam generator_adam_;
  Adam encoder_adam_;
  Posteriors posteriors_;
};

}  // namespace

std::unique_ptr<Stage> start_warm_up(const GanTask& task) { return std::make_unique<WarmUp>(task); }

}  // namespace nnfuzz
