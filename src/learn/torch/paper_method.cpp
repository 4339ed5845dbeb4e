// The paper's training as printed: equations 1 to 7, and one layer a step in turn.
#include <numeric>

#include "base/random.h"
#include "learn/gan.h"
#include "learn/gan_networks.h"
#include "learn/torch/classifier.h"
#include "learn/torch/training.h"

namespace nnfuzz {
namespace {

enum Branch { kGenerator, kDiscriminator, kStep };

constexpr AdamSettings kAdam = {0.5, 0.999};

class PaperGan : public TorchStage<> {
 public:
  explicit PaperGan(const GanTask& task)
      : TorchStage({"errors", "generator loss", "critic loss"}, task.backend),
        info_(task.info),
        settings_(task.settings),
        bank_(task.samples, device_),
        model_(task.model, task.info.absolute, task.samples.images.span(), device_),
        generator_(paper_generator(task.info, split_key(settings_.key, kGenerator)), device_),
        discriminator_(paper_discriminator(task.info, split_key(settings_.key, kDiscriminator)),
                       device_),
        generator_adam_(generator_, kAdam),
        discriminator_adam_(discriminator_, kAdam) {
    model_.require_slopes(device_);
    ledger_.keep("generator", generator_);
    ledger_.keep("discriminator", discriminator_);
    ledger_.keep("generator adam", generator_adam_.state());
    ledger_.keep("discriminator adam", discriminator_adam_.state());
  }

  void step(size_t number, double /*progress*/) override {
    at::manual_seed(split_key(settings_.key, kStep, number));
    const Batch real = bank_.draw(settings_.batch);
    const size_t layer = number % info_.layer_sizes.size();
    const auto& sizes = info_.layer_sizes;
    const int first = std::accumulate(sizes.begin(), sizes.begin() + layer, 0);
    const at::Tensor labels = at::randint(info_.classes, real.labels.sizes(), bank_.indices());
    const at::Tensor targets = at::randint(sizes[layer], labels.sizes(), bank_.indices());
    const at::Tensor fake = draw(labels, targets + first, layer);

    const Criticism on_real = criticise(real.images, real.labels, true);
    const Criticism on_fake = criticise(fake.detach(), labels, false);
    const at::Tensor critic_loss =
        (on_real.class_loss + on_fake.class_loss) / 2 + on_real.real_loss + on_fake.real_loss;
    critic_loss.backward();
    discriminator_adam_.step(settings_.rate);

    // The paper's cross-entropy is over confidence scores, so it has a bound. Over logits it has
    // none, and outgrows a GAN loss that saturates.
    const bool bounded = !settings_.unbounded_error;
    const Criticism verdict = criticise(fake, labels, bounded);
    const Activity activity = model_.read(fake);
    const at::Tensor scores = bounded ? activity.logits.softmax(1) : activity.logits;
    const at::Tensor loss =
        verdict.class_loss + (bounded ? verdict.real_loss : -verdict.real_loss) -
        settings_.error_weight * at::cross_entropy_loss(scores, labels) +
        settings_.neuron_weights[layer] *
            at::cross_entropy_loss(activity.neurons.narrow(1, first, sizes[layer]), targets);
    loss.backward({}, false, false, generator_adam_.weights());
    generator_adam_.step(settings_.rate);
    const at::Tensor errors = (activity.logits.argmax(1) != labels).to(at::kFloat).mean();
    ledger_.record(number, {errors, loss, critic_loss});
  }

  Graph result() override { return generator_.trained(); }

 private:
  struct Criticism {
    at::Tensor class_loss;
    at::Tensor real_loss;
  };

  at::Tensor draw(const at::Tensor& labels, const at::Tensor& neurons, size_t layer) const {
    const at::Tensor noise = at::randn({labels.size(0), info_.noise_size}, device_);
    const auto transformed =
        generator_.run({{"noise", noise}, {"class", labels}, {"neuron", neurons}},
                       {transformer_output(layer)}, learning_);
    return generator_.run({{"transformed", transformed[0]}}, {"image"}, learning_)[0];
  }

  Criticism criticise(const at::Tensor& images, const at::Tensor& labels, bool real) const {
    const auto out = discriminator_.run({{"image", images}}, {"score", "logits"}, learning_);
    return {at::cross_entropy_loss(out[1], labels), at::softplus(real ? -out[0] : out[0]).mean()};
  }

  GeneratorInfo info_;
  GanSettings settings_;
  ImageBank bank_;
  Classifier model_;
  Network generator_;
  Network discriminator_;
  Adam generator_adam_;
  Adam discriminator_adam_;
};

}  // namespace

std::unique_ptr<Stage> start_paper_gan(const GanTask& task) {
  return std::make_unique<PaperGan>(task);
}

}  // namespace nnfuzz
