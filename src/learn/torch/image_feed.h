// Turns images into a model's input, with gradients.
#pragma once

#include "learn/torch/aten.h"
#include "model/model.h"

namespace nnfuzz {

class ImageFeed {
 public:
  // The model must outlive it.
  ImageFeed(const Model& model, at::Device device) : model_(&model) {
    std::vector<float> gains;
    std::vector<float> offsets;
    for (int channel = 0; channel < model.shape().channels; ++channel) {
      offsets.push_back(model.preprocess().apply(0, channel));
      gains.push_back(model.preprocess().apply(255, channel) - offsets.back());
    }
    gain_ = at::tensor(gains).view({-1, 1, 1}).to(device);
    offset_ = at::tensor(offsets).view({-1, 1, 1}).to(device);
  }

  // Images are NCHW, from 0 to 1. The result has their size, and the model's order of axes.
  at::Tensor operator()(const at::Tensor& images) const {
    const Preprocess& preprocess = model_->preprocess();
    at::Tensor x = preprocess.bgr ? images.flip(1) : images;
    if (preprocess.spec != "unit") x = x * gain_ + offset_;
    if (preprocess.is_transposed()) x = x.transpose(2, 3);
    return model_->input().planar ? x : x.permute({0, 2, 3, 1});
  }

 private:
  const Model* model_;
  at::Tensor gain_;
  at::Tensor offset_;
};

}  // namespace nnfuzz
