// A Model on LibTorch: images in, logits and neuron values out, with gradients.
#pragma once

#include <string>
#include <vector>

#include "learn/torch/image_feed.h"
#include "learn/torch/network.h"
#include "model/classifier.h"

namespace nnfuzz {

struct Activity {
  at::Tensor logits;   // images x classes
  at::Tensor neurons;  // images x neurons; undefined unless the model taps them
  // The same, but with the logits in place of a softmax layer, whose own gradient vanishes.
  at::Tensor drives;
};

class Classifier {
 public:
  // The model taps its logits and must outlive this; `absolute` is as in its taps. Throws
  // InputError unless the results on `trial`, a few images, are ONNX Runtime's.
  Classifier(const Model& model, bool absolute, ImageSpan trial, at::Device device);

  // Images are NCHW, RGB or grey, from 0 to 1, in any number.
  Activity read(const at::Tensor& images, Mode mode = {}) const;
  // The gradient of the values' sum for the images that they were read from. Throws InputError if
  // the model has none.
  at::Tensor slopes(const at::Tensor& values, const at::Tensor& images) const;
  // The same refusal, before any long work.
  void require_slopes(at::Device device) const;

  const Network& network() const { return network_; }
  bool is_softmax(size_t layer) const { return reads_[1 + 2 * layer] != reads_[2 + 2 * layer]; }

 private:
  at::Tensor to_input(const at::Tensor& images) const;
  at::Tensor to_logits(const at::Tensor& scores, int64_t count) const;
  Activity read_at_once(const at::Tensor& images, const Mode& mode) const;
  // The largest difference from ONNX Runtime, relative to the values' range.
  double deviation(ImageSpan trial, at::Device device) const;

  const Model* model_;
  const ScoreHead* head_;
  bool absolute_;
  std::vector<std::string> reads_;
  Network network_;
  ImageFeed feed_;
  bool in_chunks_ = false;  // the graph takes only the batch size that it declares
};

// uint8 NHWC on the CPU, sharing the images' memory.
at::Tensor view_images(ImageSpan images);
// uint8 NHWC as the floats that networks take.
at::Tensor to_unit(const at::Tensor& pixels);

// Each label's logit less the best other.
at::Tensor margins(const at::Tensor& logits, const at::Tensor& labels);

}  // namespace nnfuzz
