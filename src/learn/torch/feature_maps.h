// Images as a pretrained network sees them. A discriminator that judges these learns what real
// things look like far sooner than one that has only pixels (Sauer et al., 2021).
#pragma once

#include "learn/torch/image_feed.h"
#include "learn/torch/network.h"

namespace nnfuzz {

class FeatureMaps {
 public:
  // The model taps its neurons and must outlive this. It is run on images of the size of the `real`
  // ones, which set each map's scale. Throws InputError unless it is convolutional.
  FeatureMaps(const Model& model, const at::Tensor& real);

  // Images are NCHW, from 0 to 1. Each map's values have a deviation of about 1.
  std::vector<at::Tensor> read(const at::Tensor& images, const Mode& mode = {}) const;
  // Channels, height and width.
  const std::vector<Dims>& dims() const { return dims_; }

 private:
  const Model* model_;
  std::vector<std::string> tensors_;
  ImageFeed feed_;
  Network network_;
  std::vector<double> scales_;
  std::vector<Dims> dims_;
};

}  // namespace nnfuzz
