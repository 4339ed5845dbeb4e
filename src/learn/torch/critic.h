// The default method's discriminator, with its training.
#pragma once

#include <optional>

#include "learn/gan.h"
#include "learn/torch/feature_maps.h"
#include "learn/torch/training.h"

namespace nnfuzz {

class Critic {
 public:
  // Keeps its state in the ledger.
  Critic(const GanTask& task, const ImageBank& bank, AdamSettings adam, uint64_t key,
         Ledger& ledger);

  struct Criticism {
    at::Tensor realism;    // a term with the gradient of the generator's non-saturating loss
    at::Tensor loss;       // the discriminator's own, for each of its scores on average
    at::Tensor real_maps;  // the last feature map of each image, if there are features
    at::Tensor fake_maps;
  };
  // Finds the discriminator's gradients. Both sets of images have these labels.
  Criticism criticise(const at::Tensor& real, const at::Tensor& fake, const at::Tensor& labels,
                      const Mode& mode);
  void step(double rate) { adam_.step(rate); }
  // There must be features.
  const Dims& last_map() const { return maps_.value().dims().back(); }

 private:
  // The images, and then any feature maps of them.
  std::vector<at::Tensor> views(const at::Tensor& images, const Mode& mode) const;
  // Each matrix over its largest singular value, after one more round of power iteration.
  NamedTensors normalised_weights();

  std::optional<FeatureMaps> maps_;
  Network network_;
  NamedTensors directions_;  // of that iteration
  Adam adam_;
};

}  // namespace nnfuzz
