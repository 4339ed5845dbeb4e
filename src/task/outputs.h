// What models gave for a batch of images, in the run's pixels and classes.
#pragma once

#include <span>
#include <vector>

#include "image/annotation.h"

namespace nnfuzz {

// In place of the label of a model whose outputs are NaN or infinite.
constexpr int32_t kNotFinite = -1;

// A head fills either the scores or the annotations.
struct PredictionBatch {
  Shape shape;  // of the images
  size_t count = 0;
  size_t width = 0;  // scores an image
  size_t neuron_count = 0;
  int classes = INT32_MAX;         // of the run
  std::vector<int32_t> predicted;  // each image's class; zero if it has none; or kNotFinite
  std::vector<float> all_scores;
  std::vector<float> all_neurons;
  std::vector<Annotation> annotations;
  // For each image, its values in each output that is passed over; if the model reads those.
  std::vector<std::vector<std::vector<float>>> passed_over;

  void resize(size_t images) {
    predicted.resize(count = images);
    all_scores.resize(count * width);
    all_neurons.resize(count * neuron_count);
    annotations.resize(width == 0 ? count : 0);
  }
  // A classifier's are logits, whatever kind of score the model gives.
  std::span<const float> scores(size_t i) const { return {all_scores.data() + i * width, width}; }
  std::span<const float> neurons(size_t i) const {
    return {all_neurons.data() + i * neuron_count, neuron_count};
  }
};

// One model's part of a batch for one image.
struct Output {
  const PredictionBatch* batch;
  size_t index;

  int32_t label() const { return batch->predicted[index]; }
  bool finite() const { return label() != kNotFinite; }
  std::span<const float> scores() const { return batch->scores(index); }
  const Annotation& annotation() const { return batch->annotations[index]; }
};

// The same for each model of a run, the main one first.
struct ModelOutputs {
  std::span<const PredictionBatch* const> batches;
  size_t index;

  size_t size() const { return batches.size(); }
  Output operator[](size_t model) const { return {batches[model], index}; }
  Shape shape() const { return batches[0]->shape; }
};

}  // namespace nnfuzz
