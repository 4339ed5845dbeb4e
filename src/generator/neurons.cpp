#include "generator/neurons.h"

#include <algorithm>
#include <numeric>

#include "base/interrupt.h"
#include "base/random.h"
#include "coverage/scaling.h"
#include "model/predictor.h"

namespace nnfuzz {
namespace {

constexpr size_t kImagesPerTest = 10;

// The paper's neuron tracker.
class Tracker {
 public:
  Tracker(size_t neurons, const GrowthSettings& settings)
      : settings_(settings), neurons_(neurons), uncovered_(neurons) {
    std::iota(uncovered_.begin(), uncovered_.end(), 0);
  }

  bool done() const { return uncovered_.empty() || growth_.coverage.size() >= settings_.tests; }
  int32_t pick(Random& random) const { return uncovered_[random.below(uncovered_.size())]; }
  const Growth& growth() const { return growth_; }

  void add_test(std::span<const float> scaled, size_t images) {
    const auto threshold = static_cast<float>(settings_.threshold);
    std::erase_if(uncovered_, [&](int32_t neuron) { return scaled[neuron] > threshold; });
    growth_.coverage.push_back(static_cast<double>(neurons_ - uncovered_.size()) / neurons_);
    growth_.images.push_back(images);
  }

 private:
  GrowthSettings settings_;
  size_t neurons_;
  std::vector<int32_t> uncovered_;
  Growth growth_;
};

// The upper one of an even number.
template <typename T>
T median(std::vector<T> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

ScaledNeurons::ScaledNeurons(std::vector<float> values, const std::vector<int>& layer_sizes)
    : values_(std::move(values)), width_(std::reduce(layer_sizes.begin(), layer_sizes.end())) {
  for (size_t first = 0; first < values_.size();) {
    for (const int size : layer_sizes) {
      const std::span<float> layer(&values_[first], size);
      scale_layer(layer, layer);
      first += size;
    }
  }
}

Targeting measure_targets(const ScaledNeurons& images, std::span<const int32_t> targets,
                          double threshold) {
  Targeting sum;
  for (size_t i = 0; i < images.count(); ++i) {
    sum.value += images[i][targets[i]];
    sum.activation_rate += images[i][targets[i]] > static_cast<float>(threshold) ? 1 : 0;
  }
  return {sum.value / images.count(), sum.activation_rate / images.count()};
}

Targeting measure_untargeted(const ScaledNeurons& images, std::span<const int32_t> targets,
                             double threshold) {
  Targeting sum;
  std::vector<int32_t> same(images.count());
  for (const int32_t target : targets) {
    std::ranges::fill(same, target);
    const Targeting one = measure_targets(images, same, threshold);
    sum.value += one.value;
    sum.activation_rate += one.activation_rate;
  }
  return {sum.value / targets.size(), sum.activation_rate / targets.size()};
}

std::vector<Growth> grow_generated(const Generator& generator, const Model& model,
                                   const GrowthSettings& settings, WorkerPool& pool) {
  std::vector<Growth> trials(settings.trials);
  const std::vector<int> sizes = model.layer_sizes();
  pool.run(trials.size(), [&](int, size_t trial) {
    Random random(split_key(settings.key, trial));
    Predictor predictor(model, 1);
    Tracker tracker(model.neurons(), settings);
    Images image{model.shape()};
    image.resize(1);
    for (size_t drawn = 1; !tracker.done() && drawn <= kImagesPerTest * settings.tests; ++drawn) {
      throw_if_interrupted();
      const Request request{random.next(), static_cast<int32_t>(random.below(model.classes())),
                            tracker.pick(random)};
      generator.draw({&request, 1}, image[0]);
      const PredictionBatch& results = predictor.predict(image.span());
      if (results.predicted[0] == request.label) continue;
      const auto neurons = results.neurons(0);
      tracker.add_test(ScaledNeurons({neurons.begin(), neurons.end()}, sizes)[0], drawn);
    }
    trials[trial] = tracker.growth();
  });
  return trials;
}

std::vector<Growth> grow_real(const ScaledNeurons& images, const GrowthSettings& settings) {
  std::vector<Growth> trials;
  std::vector<size_t> order(images.count());
  std::iota(order.begin(), order.end(), 0);
  for (size_t trial = 0; trial < settings.trials; ++trial) {
    Random(split_key(settings.key, trial)).shuffle(order);
    Tracker tracker(images.width(), settings);
    for (size_t i = 0; i < order.size() && !tracker.done(); ++i) {
      tracker.add_test(images[order[i]], i + 1);
    }
    trials.push_back(tracker.growth());
  }
  return trials;
}

std::optional<Effort> effort_to_reach(const std::vector<Growth>& trials, double coverage) {
  constexpr size_t kNever = SIZE_MAX;
  std::vector<size_t> tests;
  std::vector<size_t> images;
  for (const Growth& trial : trials) {
    const size_t index =
        std::ranges::lower_bound(trial.coverage, coverage) - trial.coverage.begin();
    const bool reached = index < trial.coverage.size();
    tests.push_back(reached ? index + 1 : kNever);
    images.push_back(reached ? trial.images[index] : kNever);
  }
  if (median(tests) == kNever) return std::nullopt;
  return Effort{median(tests), median(images)};
}

std::vector<double> median_coverage(const std::vector<Growth>& trials) {
  size_t longest = 0;
  for (const Growth& trial : trials) longest = std::max(longest, trial.coverage.size());
  std::vector<double> curve;
  for (size_t tests = 1; tests <= longest; ++tests) {
    std::vector<double> levels;
    for (const Growth& trial : trials) {
      const size_t had = std::min(tests, trial.coverage.size());
      levels.push_back(had == 0 ? 0 : trial.coverage[had - 1]);
    }
    curve.push_back(median(levels));
  }
  return curve;
}

}  // namespace nnfuzz
