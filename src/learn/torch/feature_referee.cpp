#include "learn/torch/feature_referee.h"

#include "learn/gan_networks.h"

namespace nnfuzz {

FeatureReferee::FeatureReferee(const Dims& map, int classes, uint64_t key, at::Device device,
                               Ledger& ledger)
    : network_(map_classifier(map, classes, key), device), adam_(network_, {.weight_decay = 0.5}) {
  ledger.keep("feature referee", network_);
  ledger.keep("feature referee adam", adam_.state());
}

void FeatureReferee::learn(const at::Tensor& real_maps, const at::Tensor& labels,
                           const Mode& mode) {
  constexpr double kRate = 2e-4;
  at::cross_entropy_loss(network_.run({{"map", real_maps}}, {"logits"}, mode)[0], labels)
      .backward();
  adam_.step(kRate);
}

at::Tensor FeatureReferee::logits(const at::Tensor& maps, const Mode& mode) const {
  NamedTensors feeds = {{"map", maps}};
  for (const auto& [name, weight] : network_.weights()) feeds[name] = weight.detach();
  return network_.run(feeds, {"logits"}, mode)[0];
}

}  // namespace nnfuzz
