// The default method's GAN. Every aim is a hinge that lets go once it is met, and an image is held
// to its class three ways: by the discriminator, by a referee, and by the training image that it
// came from.

#include "learn/torch/valid_method.h"
#include "base/random.h"
#include "learn/gan_networks.h"
#include "learn/torch/classifier.h"
#include "learn/torch/critic.h"
#include "learn/torch/feature_referee.h"
#include "learn/torch/image_changes.h"

namespace nnfuzz {
namespace {

using namespace valid_method;

// What differs between a training on pixels alone and one with a pretrained network's features.
struct Tuning {
  double error_margin;
  double referee_margin;
  double referee_weight;  // of each referee
  double anchor_weight;
  double looks_first;  // the share of the training that has no aims
  double still_share;  // of the images that the model sees; the others are shaken
  double momentum;     // Adam's
};
constexpr Tuning kOnPixels = {.error_margin = 2,
                              .referee_margin = 6,
                              .referee_weight = 0.4,
                              .anchor_weight = 0.6,
                              .looks_first = 0.01,
                              .still_share = 0.25,
                              .momentum = 0.5};
constexpr Tuning kOnFeatures = {.error_margin = 1,
                                .referee_margin = 5,
                                .referee_weight = 0.3,
                                .anchor_weight = 3,
                                .looks_first = 0.55,
                                .still_share = 0.5,
                                .momentum = 0};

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
        with_features_(task.features != nullptr),
        tuning_(with_features_ ? kOnFeatures : kOnPixels),
        copies_(task.model.cost().multiply_adds < kCheapModel ? 4 : 1),
        bank_(task.samples, device_),
        model_(task.model, task.info.absolute, task.samples.images.span(), device_),
        referee_(referee, false, task.samples.images.span(), device_),
        aim_(task, model_, device_),
        generator_(new_generator(task), device_),
        average_(generator_.trained(), device_),
        critic_(task, bank_, adam_settings(), split_key(settings_.key, kDiscriminator), ledger_),
        generator_adam_(generator_, adam_settings()),
        posteriors_(task, device_, ledger_) {
    model_.require_slopes(device_);
    referee_.require_slopes(device_);
    ledger_.keep("generator", generator_);
    ledger_.keep("average", average_.weights());
    ledger_.keep("generator adam", generator_adam_.state());
    if (with_features_) {
      feature_referee_.emplace(critic_.last_map(), task.info.classes,
                               split_key(settings_.key, kFeatureReferee), device_, ledger_);
    }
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
    const Critic::Criticism criticism =
        critic_.criticise(jitter(real.images, 7.5), is_photo(fake) || with_features_ ? moved : fake,
                          real.labels, learning_);
    if (feature_referee_) feature_referee_->learn(criticism.real_maps, real.labels, learning_);
    const at::Tensor strayed =
        strays(fake.narrow(0, 0, half), real.images.narrow(0, 0, half), with_features_);
    const at::Tensor anchor = (strayed / (kAnchorSlack * posteriors_.error) - 1).relu().mean();
    const at::Tensor looks = criticism.realism + tuning_.anchor_weight * anchor;
    // The model costs more than all the rest, so it is not run until it has a say.
    const double ramp = std::clamp((progress - tuning_.looks_first) / 0.05, 0.0, 1.0);
    const at::Tensor none = at::zeros_like(criticism.loss);
    const Aims aims = with_features_ && ramp == 0 ? Aims{none, none, none, none}
                                                  : aims_of(fake, moved, criticism.fake_maps, real,
                                                            request["neuron"], number);
    (looks + ramp * aims.loss).backward();

    generator_adam_.step(settings_.rate * decay(progress));
    critic_.step(settings_.rate * decay(progress));
    if (number % kAverageInterval == 0) update_average(number / kAverageInterval);
    ledger_.record(number, {aims.errors, aims.kept, aims.activated, criticism.loss});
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
  // The loss, and the shares of the images that meet each aim.
  struct Aims {
    at::Tensor loss, errors, kept, activated;
  };

  AdamSettings adam_settings() const { return {tuning_.momentum, 0.99}; }

  // `moved` are the `fake` images, jittered, and `maps` are their features.
  Aims aims_of(const at::Tensor& fake, const at::Tensor& moved, const at::Tensor& maps,
               const Batch& real, const at::Tensor& neurons, size_t turn) const {
    const Activity activity =
        model_.read(views(fake, turn), {.bf16 = with_features_ && learning_.bf16});
    const at::Tensor margin =
        margins(activity.logits, real.labels.repeat(activity.logits.size(0) / fake.size(0)));
    const at::Tensor kept =
        margins(referee_.read(moved, {.bf16 = learning_.bf16}).logits, real.labels);
    const auto [inactivity, activated] =
        aim_.judge(activity.drives.slice(0, 0, fake.size(0)), neurons);
    at::Tensor loss = settings_.error_weight * (margin + tuning_.error_margin).relu().mean() +
                      doubt(kept) + inactivity;
    if (feature_referee_)
      loss = loss + doubt(margins(feature_referee_->logits(maps, learning_), real.labels));
    if (is_photo(fake) && !settings_.first_edition)
      loss = loss + kSpeckWeight * excess_specks(fake, real.images);
    return {loss, share(margin < 0), share(kept > 0), activated};
  }

  // The loss for a referee's margins.
  at::Tensor doubt(const at::Tensor& kept) const {
    return tuning_.referee_weight * (tuning_.referee_margin - kept).relu().mean();
  }

  // What the model is to get wrong. An error that a shift undoes tells a user little, so some are
  // shaken: further copies for a cheap model, and else the images themselves.
  at::Tensor views(const at::Tensor& fake, size_t turn) const {
    if (settings_.first_edition) return fake;
    const at::Tensor all = fake.repeat({copies_, 1, 1, 1});
    const auto still = static_cast<int64_t>(tuning_.still_share * static_cast<double>(all.size(0)));
    return at::cat({all.slice(0, 0, still), shake(all.slice(0, still), turn)});
  }

  NamedTensors new_request(const at::Tensor& labels) const {
    return {{"noise", at::randn({labels.size(0), posteriors_.means.size(1)}, device_)},
            {"class", labels},
            {"neuron", at::randint(aim_.neurons(), labels.sizes(), labels.options())}};
  }

  at::Tensor jitter(const at::Tensor& images, double degrees) const {
    // Turning an image blurs it, and the features would then let a blurred one pass.
    if (with_features_) return augment(slide(images), {.colour = 0.2, .flip = settings_.flip});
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

  void update_average(size_t round) {
    const at::NoGradGuard no_gradients;
    std::vector<at::Tensor> averages;
    for (const auto& entry : average_.weights()) averages.push_back(entry.second);
    // It forgets faster at first, so that a short training does not end on old weights.
    const double momentum = std::max(kAverageMomentum, 9.0 / static_cast<double>(round + 9));
    at::_foreach_lerp_(averages, generator_adam_.weights(), momentum);
  }

  GanSettings settings_;
  bool with_features_;
  Tuning tuning_;
  int64_t copies_;  // of each image, that the model sees
  ImageBank bank_;
  Classifier model_;
  Classifier referee_;
  NeuronAim aim_;
  Network generator_;
  Network average_;
  Critic critic_;
  Adam generator_adam_;
  Posteriors posteriors_;
  std::optional<FeatureReferee> feature_referee_;
};

}  // namespace

std::unique_ptr<Stage> start_valid_gan(const GanTask& task, const Model& referee) {
  return std::make_unique<ValidGan>(task, referee);
}

}  // namespace nnfuzz
