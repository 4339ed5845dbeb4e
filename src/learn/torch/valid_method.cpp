// The default method's GAN. Every aim is a hinge that lets go once it is met, and an image is held
// to its class three ways: by the discriminator, by a referee, and by the training image that it
// came from.

#include "learn/torch/valid_method.h"
#include "base/random.h"
#include "learn/gan_networks.h"
#include "learn/torch/classifier.h"
#include "learn/torch/image_changes.h"

namespace nnfuzz {
namespace {

using namespace valid_method;

constexpr double kErrorMargin = 2;
constexpr double kRefereeMargin = 6;
constexpr double kRefereeWeight = 0.4;
constexpr double kAnchorWeight = 0.6;
constexpr double kAnchorSlack = 1.4;  // times the warm-up's squared error
constexpr double kActivationMargin = 0.2;
constexpr double kSoftmaxScale = 0.1;  // from a gap between logits to one between scaled values
constexpr size_t kAverageInterval = 4;
constexpr double kAverageMomentum = 0.02;
constexpr double kFar = 1e9;
constexpr double kSpeckWeight = 2;
// A model that costs fewer multiply-adds than this is cheap beside the generator.
constexpr double kCheapModel = 5e6;

at::Tensor share(const at::Tensor& condition) { return condition.to(at::kFloat).mean(); }

// A discriminator soon learns a few thousand photos by heart, so colour images are jittered harder,
// and the generated ones that it sees as well as the real.
bool is_photo(const at::Tensor& images) { return images.size(1) > 1; }

// Divides each of a network's matrices by its largest singular value.
class SpectralNorm {
 public:
  SpectralNorm(const Network& network, Ledger& ledger) : network_(&network) {
    for (const auto& [name, weight] : network.weights()) {
      if (weight.dim() > 1) directions_[name] = at::ones({weight.size(0)}, weight.options());
    }
    ledger.keep("spectral", directions_);
  }

  // The weights to feed, after one more round of power iteration.
  NamedTensors next() {
    NamedTensors scaled;
    for (const auto& [name, left] : directions_) {
      const at::Tensor& weight = network_->weights().at(name);
      // In the order of its memory, a kernel flattens without a copy.
      const at::Tensor matrix =
          weight.dim() == 4 ? weight.permute({0, 2, 3, 1}).flatten(1) : weight;
      const at::Tensor right = matrix.detach().t().mv(left);
      const at::Tensor image = matrix.mv(right / right.norm());
      left.copy_(image.detach());
      scaled[name] = weight * image.norm().reciprocal();
    }
    return scaled;
  }

 private:
  const Network* network_;
  NamedTensors directions_;
};

// Scores how far each image is from activating its target neuron.
class NeuronAim {
 public:
  NeuronAim(const GanTask& task, const Classifier& model, at::Device device)
      : threshold_(task.settings.threshold) {
    const std::vector<int64_t> layers = neuron_layers(task.info);
    std::vector<float> weights;
    std::vector<float> softmax;
    for (const int64_t layer : layers) {
      weights.push_back(static_cast<float>(task.settings.neuron_weights[layer]));
      softmax.push_back(model.is_softmax(layer) ? 1 : 0);
    }
    layers_ = at::tensor(layers).to(device);
    weights_ = at::tensor(weights).to(device);
    softmax_ = at::tensor(softmax).to(device) > 0;
  }

  int64_t neurons() const { return layers_.size(0); }

  // The loss, and the share of targets that are active.
  std::pair<at::Tensor, at::Tensor> judge(const at::Tensor& drives,
                                          const at::Tensor& targets) const {
    const at::Tensor elsewhere = layers_ != layers_.take(targets).unsqueeze(1);
    const at::Tensor high = drives.masked_fill(elsewhere, -kFar).amax(1);
    const at::Tensor low = drives.masked_fill(elsewhere, kFar).amin(1);
    const at::Tensor gap = high - drives.gather(1, targets.unsqueeze(1)).squeeze(1);
    const at::Tensor scaled = 1 - gap / (high - low + 1e-6);
    const at::Tensor softmax = softmax_.take(targets);
    const at::Tensor hinge = (std::min(threshold_ + kActivationMargin, 1.0) - scaled).relu();
    const at::Tensor losses = at::where(softmax, kSoftmaxScale * gap, hinge);
    return {(losses * weights_.take(targets)).mean(),
            share(at::where(softmax, (-gap).exp(), scaled) > threshold_)};
  }

 private:
  double threshold_;
  at::Tensor layers_;  // these three by neuron
  at::Tensor weights_;
  at::Tensor softmax_;
};

class ValidGan : public TorchStage<> {
 public:
  ValidGan(const GanTask& task, const Model& referee)
      : TorchStage({"errors", "referee agrees", "activated", "critic loss"}, task.backend),
        settings_(task.settings),
        copies_(task.model.cost().multiply_adds < kCheapModel ? 4 : 1),
        bank_(task.samples, device_),
        model_(task.model, task.info.absolute, task.samples.images.span(), device_),
        referee_(referee, false, task.samples.images.span(), device_),
        aim_(task, model_, device_),
        generator_(valid_generator(task.info, settings_.first_edition,
                                   split_key(settings_.key, kGenerator)),
                   device_),
        average_(generator_.trained(), device_),
        discriminator_(valid_discriminator(task.info, split_key(settings_.key, kDiscriminator)),
                       device_),
        spectral_(discriminator_, ledger_),
        generator_adam_(generator_, {0.5, 0.99}),
        discriminator_adam_(discriminator_, {0.5, 0.99}),
        posteriors_(task, device_, ledger_) {
    ledger_.keep("generator", generator_);
    ledger_.keep("average", average_.weights());
    ledger_.keep("discriminator", discriminator_);
    ledger_.keep("generator adam", generator_adam_.state());
    ledger_.keep("discriminator adam", discriminator_adam_.state());
  }

  void step(size_t number, double progress) override {
    at::manual_seed(split_key(settings_.key, kGanStep, number));
    const Batch real = bank_.draw(settings_.batch);
    const int64_t half = real.rows.size(0) / 2;
    NamedTensors request = new_request(real.labels);
    redraw(request["noise"].narrow(0, 0, half), real.rows.narrow(0, 0, half));
    const at::Tensor fake = generator_.run(request, {"image"}, learning_)[0];

    // Jitter keeps the generator from winning the referee over with patterns of single pixels.
    const at::Tensor moved = jitter(fake, 5);
    const auto [realism, critic_loss] = criticise(real, is_photo(fake) ? moved : fake);
    const at::Tensor strayed =
        squared_distances(fake.narrow(0, 0, half), real.images.narrow(0, 0, half));
    const at::Tensor anchor = (strayed / (kAnchorSlack * posteriors_.error) - 1).relu().mean();
    const Activity activity = model_.read(views(fake, number));
    const at::Tensor margin =
        margins(activity.logits, real.labels.repeat(activity.logits.size(0) / fake.size(0)));
    const at::Tensor kept =
        margins(referee_.read(moved, {.bf16 = learning_.bf16}).logits, real.labels);
    const auto [inactivity, activated] =
        aim_.judge(activity.drives.slice(0, 0, fake.size(0)), request["neuron"]);
    at::Tensor aims = settings_.error_weight * (margin + kErrorMargin).relu().mean() +
                      kRefereeWeight * (kRefereeMargin - kept).relu().mean() + inactivity;
    if (is_photo(fake) && !settings_.first_edition)
      aims = aims + kSpeckWeight * excess_specks(fake, real.images);
    const double ramp = std::clamp((progress - 0.01) / 0.05, 0.0, 1.0);
    (realism + kAnchorWeight * anchor + ramp * aims).backward();

    generator_adam_.step(settings_.rate * decay(progress));
    discriminator_adam_.step(settings_.rate * decay(progress));
    if (number % kAverageInterval == 0) update_average(number / kAverageInterval);
    ledger_.record(number, {share(margin < 0), share(kept > 0), activated, critic_loss});
  }

  // The averaged weights, with batch normalisation's statistics measured afresh for them.
  Graph result() override {
    const at::NoGradGuard no_gradients;
    at::manual_seed(split_key(settings_.key, kStatistics));
    for (int round = 1; round <= 8; ++round) {
      average_.run(new_request(bank_.draw(128).labels), {"image"},
                   {.training = true, .momentum = 1.0 / round});
    }
    return average_.trained();
  }

 private:
  // What the model is to get wrong. An error that a shift undoes tells a user little, so three
  // quarters are shaken: further copies for a cheap model, and else the images themselves.
  at::Tensor views(const at::Tensor& fake, size_t turn) const {
    if (settings_.first_edition) return fake;
    const at::Tensor all = fake.repeat({copies_, 1, 1, 1});
    const int64_t still = all.size(0) / 4;
    return at::cat({all.slice(0, 0, still), shake(all.slice(0, still), turn)});
  }

  NamedTensors new_request(const at::Tensor& labels) const {
    return {{"noise", at::randn({labels.size(0), posteriors_.means.size(1)}, device_)},
            {"class", labels},
            {"neuron", at::randint(aim_.neurons(), labels.sizes(), labels.options())}};
  }

  at::Tensor jitter(const at::Tensor& images, double degrees) const {
    const double times = is_photo(images) ? 2 : 1;
    return augment(images, {.degrees = degrees * times,
                            .scale = 0.05 * times,
                            .shift = 0.04 * times,
                            .flip = settings_.flip});
  }

  // Turns standard noise into noise for these training images, which keeps the variety of the data.
  void redraw(const at::Tensor& noise, const at::Tensor& rows) const {
    noise.mul_(posteriors_.deviations.index_select(0, rows))
        .add_(posteriors_.means.index_select(0, rows));
  }

  // Finds the discriminator's gradients. Returns a term with the gradient of the generator's
  // non-saturating loss, and the discriminator's own loss.
  std::pair<at::Tensor, at::Tensor> criticise(const Batch& real, const at::Tensor& fake) {
    const int64_t count = fake.size(0);
    const at::Tensor seen = fake.detach().requires_grad_();
    NamedTensors feeds = spectral_.next();
    feeds["image"] = at::cat({jitter(real.images, 7.5), seen});
    feeds["class"] = real.labels.repeat(2);
    const auto out = discriminator_.run(feeds, {"score", "logits"}, learning_);
    const auto scores = out[0].split(count);
    const at::Tensor loss = at::softplus(-scores[0]).mean() + at::softplus(scores[1]).mean();
    (loss + at::cross_entropy_loss(out[1].narrow(0, 0, count), real.labels)).backward();
    // An image's score depends on no other image, so the generator's gradient, that of
    // softplus(-score), is the one just found times -exp(-score). That saves a second pass.
    const at::Tensor factor = -(-scores[1].detach().clamp_min(-60)).exp();
    return {(fake * (seen.grad() * factor.view({-1, 1, 1, 1}))).sum(), loss};
  }

  void update_average(size_t round) {
    const at::NoGradGuard no_gradients;
    std::vector<at::Tensor> averages;
    for (const auto& entry : average_.weights()) averages.push_back(entry.second);
    // It forgets faster at first, so that a short training does not end on old weights.
    const double momentum = std::max(kAverageMomentum, 9.0 / static_cast<double>(round + 9));
    at::_foreach_lerp_(averages, generator_adam_.weights(), momentum);
  }

  GanSettings settings_;
  int64_t copies_;  // of each image, that the model sees
  ImageBank bank_;
  Classifier model_;
  Classifier referee_;
  NeuronAim aim_;
  Network generator_;
  Network average_;
  Network discriminator_;
  SpectralNorm spectral_;
  Adam generator_adam_;
  Adam discriminator_adam_;
  Posteriors posteriors_;
};

}  // namespace

std::unique_ptr<Stage> start_valid_gan(const GanTask& task, const Model& referee) {
  return std::make_unique<ValidGan>(task, referee);
}

}  // namespace nnfuzz
