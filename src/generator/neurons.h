// How well a generator reaches neurons: its targets one by one, and coverage as a suite grows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/pool.h"
#include "generator/generator.h"
#include "model/model.h"
#include "record/coverage_settings.h"

namespace nnfuzz {

// Each image's neurons on the scale of NC, row by row.
class ScaledNeurons {
 public:
  ScaledNeurons(std::vector<float> values, const std::vector<int>& layer_sizes);

  size_t count() const { return values_.size() / width_; }
  size_t width() const { return width_; }
  std::span<const float> operator[](size_t i) const { return {&values_[i * width_], width_}; }

 private:
  std::vector<float> values_;
  size_t width_;
};

struct Targeting {
  double value = 0;  // the mean scaled value
  double activation_rate = 0;
};

// Of each image's own target.
Targeting measure_targets(const ScaledNeurons& images, std::span<const int32_t> targets,
                          double threshold);
// Of the same targets, over all the images.
Targeting measure_untargeted(const ScaledNeurons& images, std::span<const int32_t> targets,
                             double threshold);

// How one suite grew, test by test.
struct Growth {
  std::vector<double> coverage;
  std::vector<size_t> images;  // run so far, which includes those that were no test
};

struct GrowthSettings {
  double threshold = kFuzzGanThreshold;
  size_t tests = 1000;  // a suite ends here, or at full coverage
  size_t trials = 5;
  uint64_t key = 0;
};

// Algorithm 1, one image at a time: each aims at a neuron that is not yet covered, and only an
// error is a test. It gives up after ten images for each test allowed.
std::vector<Growth> grow_generated(const Generator& generator, const Model& model,
                                   const GrowthSettings& settings, WorkerPool& pool);
// Real images in a random order. Each is a test, error or not, as in the paper.
std::vector<Growth> grow_real(const ScaledNeurons& images, const GrowthSettings& settings);

struct Effort {
  size_t tests = 0;
  size_t images = 0;
};

// The medians over the trials; empty unless most of them got there.
std::optional<Effort> effort_to_reach(const std::vector<Growth>& trials, double coverage);
// After each test, up to the last that any trial took.
std::vector<double> median_coverage(const std::vector<Growth>& trials);

}  // namespace nnfuzz
