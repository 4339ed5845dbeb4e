// A second referee, which reads the pretrained network's last feature map. That network has seen
// far more than the training images, so patterns that fool the model and the first referee alike
// seldom fool it. It learns from the real images while the GAN trains.
#pragma once

#include "learn/torch/training.h"

namespace nnfuzz {

class FeatureReferee {
 public:
  // Keeps its state in the ledger.
  FeatureReferee(const Dims& map, int classes, uint64_t key, at::Device device, Ledger& ledger);

  void learn(const at::Tensor& real_maps, const at::Tensor& labels, const Mode& mode);
  // Their gradient reaches the maps, and teaches the referee nothing.
  at::Tensor logits(const at::Tensor& maps, const Mode& mode) const;

 private:
  Network network_;
  Adam adam_;
};

}  // namespace nnfuzz
