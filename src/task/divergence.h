// How far apart two models' outputs for one image are, in what the task scores. It is a squared
// distance, so the parts that independent faults add to it roughly add up.
#pragma once

#include "task/head.h"

namespace nnfuzz {

// What the head makes of one image's tensors, without the boxes that are suppressed or far below
// the model's threshold.
PredictionBatch read_essentials(const Head& head, std::span<const std::vector<float>> values,
                                Shape image, float threshold);

// Of two such annotations. Boxes count by their scores, overlap and figures, tags by their scores,
// masks by the pixels that differ, and values by their cosine. An empty one has found nothing.
double divergence(const Annotation& a, const Annotation& b);

// The same for any outputs. A classifier's count by their logits.
class Divergence {
 public:
  // A model that rounds its small probabilities to zero shows nothing below those, so that is left
  // out of every comparison. Call this first, with outputs of each model.
  void note(Output output);

  // Infinite unless both are finite.
  double between(Output a, Output b) const;
  // From an output that says nothing.
  double size(Output output) const;
  // The logarithms of the probabilities, less their mean.
  std::vector<float> centred(std::span<const float> logits) const;

 private:
  double least_ = INFINITY;  // probability above zero, in an output that has a zero
};

// The softmax.
std::vector<double> probabilities(std::span<const float> logits);

}  // namespace nnfuzz
