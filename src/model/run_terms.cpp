#include "model/run_terms.h"

namespace nnfuzz {

void map_classes(const std::vector<int32_t>& map, PredictionBatch& batch, size_t index) {
  if (batch.predicted[index] == kNotFinite) return;
  if (batch.width == 0) {
    Annotation& annotation = batch.annotations[index];
    for (Object& one : annotation.tags) one.label = map[one.label];
    std::ranges::sort(annotation.tags, {}, &Object::label);
    for (Object& one : annotation.boxes) one.label = map[one.label];
    for (uint8_t& label : annotation.mask) label = map[label];
    return;
  }
  batch.predicted[index] = map[batch.predicted[index]];
  const auto scores = std::span(batch.all_scores).subspan(index * batch.width, batch.width);
  const std::vector<float> own(scores.begin(), scores.end());
  std::ranges::fill(scores, -INFINITY);
  for (size_t label = 0; label < map.size(); ++label) scores[map[label]] = own[label];
}

void move_threshold(float own, float run, Annotation& annotation) {
  const float factor = run / (1 - run) * (1 - own) / own;
  for (std::vector<Object>* things : {&annotation.boxes, &annotation.tags}) {
    for (Object& one : *things) {
      const float moved = factor * one.score / (factor * one.score + std::max(1 - one.score, 0.0F));
      // Rounding must not take a score across the threshold.
      one.score =
          one.score >= own ? std::max(moved, run) : std::min(moved, std::nextafter(run, 0.0F));
    }
  }
}

}  // namespace nnfuzz
