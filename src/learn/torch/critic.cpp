#include "learn/torch/critic.h"

#include "learn/gan_networks.h"

namespace nnfuzz {
namespace {

std::optional<FeatureMaps> open_maps(const GanTask& task, const ImageBank& bank) {
  constexpr int64_t kImagesForScale = 64;
  if (task.features == nullptr) return std::nullopt;
  const at::Tensor rows = at::arange(kImagesForScale, bank.indices()) * bank.size();
  return FeatureMaps(*task.features, bank.take(rows.floor_divide(kImagesForScale)).images);
}

}  // namespace

Critic::Critic(const GanTask& task, const ImageBank& bank, AdamSettings adam, uint64_t key,
               Ledger& ledger)
    : maps_(open_maps(task, bank)),
      network_(valid_discriminator(task.info, maps_ ? maps_->dims() : std::vector<Dims>(), key),
               torch_device(task.backend)),
      adam_(network_, adam) {
  for (const auto& [name, weight] : network_.weights()) {
    if (weight.dim() > 1) directions_[name] = at::ones({weight.size(0)}, weight.options());
  }
  ledger.keep("spectral", directions_);
  ledger.keep("discriminator", network_);
  ledger.keep("discriminator adam", adam_.state());
}

NamedTensors Critic::normalised_weights() {
  NamedTensors scaled;
  for (const auto& [name, left] : directions_) {
    const at::Tensor& weight = network_.weights().at(name);
    // In the order of its memory, a kernel flattens without a copy.
    const at::Tensor matrix = weight.dim() == 4 ? weight.permute({0, 2, 3, 1}).flatten(1) : weight;
    const at::Tensor right = matrix.detach().t().mv(left);
    const at::Tensor image = matrix.mv(right / right.norm());
    left.copy_(image.detach());
    scaled[name] = weight * image.norm().reciprocal();
  }
  return scaled;
}

std::vector<at::Tensor> Critic::views(const at::Tensor& images, const Mode& mode) const {
  std::vector<at::Tensor> all;
  if (maps_) all = maps_->read(images, {.bf16 = mode.bf16});
  all.insert(all.begin(), images);
  return all;
}

Critic::Criticism Critic::criticise(const at::Tensor& real, const at::Tensor& fake,
                                    const at::Tensor& labels, const Mode& mode) {
  const int64_t count = fake.size(0);
  const std::vector<at::Tensor> reals = views(real, mode);
  const std::vector<at::Tensor> fakes = views(fake, mode);
  NamedTensors feeds = normalised_weights();
  feeds["class"] = labels.repeat(2);
  std::vector<at::Tensor> seen;
  std::vector<std::string> outputs;
  for (size_t i = 0; i < fakes.size(); ++i) {
    seen.push_back(fakes[i].detach().requires_grad_());
    feeds[i == 0 ? "image" : map_input(i - 1)] = at::cat({reals[i], seen[i]});
    outputs.push_back(i == 0 ? "score" : map_score(i - 1));
  }
  outputs.emplace_back("logits");
  std::vector<at::Tensor> scores = network_.run(feeds, outputs, mode);
  const at::Tensor class_loss = at::cross_entropy_loss(scores.back().narrow(0, 0, count), labels);
  scores.pop_back();
  const auto halves = at::cat(scores, 1).split(count);
  const at::Tensor losses = at::softplus(-halves[0]).mean(0) + at::softplus(halves[1]).mean(0);
  (losses.sum() + class_loss).backward();
  // A score depends on one view of one image, so the generator's gradient, that of
  // softplus(-score), is the one just found times -exp(-score). That saves a second pass.
  const at::Tensor factors = -(-halves[1].detach().clamp_min(-60)).exp();
  at::Tensor realism = at::zeros({}, fake.options());
  for (int64_t i = 0; i < std::ssize(fakes); ++i) {
    const at::Tensor factor = factors.select(1, i).view({-1, 1, 1, 1});
    realism = realism + (fakes[i] * (seen[i].grad() * factor)).sum();
  }
  return {realism, losses.mean(), reals.back(), fakes.back()};
}

}  // namespace nnfuzz
