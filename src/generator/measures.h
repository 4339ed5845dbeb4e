// Measures of a set of images, from their pixels or from what models make of them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "base/pool.h"
#include "data/dataset.h"

namespace nnfuzz {

struct ValidErrors {
  double overall = 0;
  std::map<int32_t, double> by_class;
};

// The share of all images that the model gets wrong while the judge gives their label.
ValidErrors valid_error_rates(std::span<const int32_t> labels, std::span<const int32_t> predicted,
                              std::span<const int32_t> judged);

// The mean L2 distance, with pixels from 0 to 1, from an image to the nearest of its class in `to`,
// among the first 200 of each class. Given one set twice, no image is its own neighbour. Empty if
// no image has a neighbour.
std::optional<double> nearest_distance(const Samples& from, const Samples& to, WorkerPool& pool);

// exp of the mean KL divergence of each image's class probabilities from their mean: from 1, up to
// the number of classes for confident, evenly spread answers.
double inception_score(std::span<const float> logits, size_t classes);

// The squared Fréchet distance between Gaussians fitted to two sets of rows, as in FID. Empty if
// either has fewer than two.
std::optional<double> frechet_distance(std::span<const float> a, std::span<const float> b,
                                       size_t width);

// What everyday handling does to an image. An error that does not survive it tells a user little.
// The shift is in one of the eight directions, at random, and the border is filled from the nearest
// edge. The JPEG has the quality that Pillow and libjpeg take by default.
Images shifted_by_a_pixel(ImageSpan images, uint64_t key);
Images through_jpeg(ImageSpan images);

}  // namespace nnfuzz
