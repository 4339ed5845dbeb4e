// Made-up checks of a classifier with few labels, whose true change is known. For tests and the
// benchmark.
#pragma once

#include "base/random.h"
#include "task/label_draws.h"
#include "transform/conditions.h"
#include "verdict/metrics.h"

namespace nnfuzz::simulation {

// Each is a share of the images.
struct LabelWorld {
  double disputed = 0;    // on which the models disagree when clean
  double new_right = 0;   // of those
  double both_wrong = 0;  // of the others; under conditions only the baseline recovers on these
};

class FewLabels {
 public:
  explicit FewLabels(const LabelWorld& world) : world_(world) {
    constexpr uint32_t kAllImages = 100'000;
    Metrics all(settings(false));
    for (uint32_t row = 0; row < kAllImages; ++row) add(all, next(row));
    clean_ = all.main().change(kCleanImages).all.value();
    overall_ = all.main().change(kAllConditions).all.value();
  }

  // The shares of the 95% intervals that hold the true change: on clean images, and overall. Three
  // quarters of the labels go to disputed images, as far as there are any.
  std::pair<double, double> coverage(uint32_t images, size_t labels, int trials) {
    std::pair<double, double> shares;
    for (int trial = 0; trial < trials; ++trial) {
      std::vector<Image> sample;
      sample.reserve(images);
      for (uint32_t row = 0; row < images; ++row) sample.push_back(next(row));
      std::ranges::sort(sample, {}, [](const Image& one) { return label_draw(one.seed); });
      const size_t disputed = std::ranges::count_if(sample, is_disputed);
      std::array left{labels - std::min(disputed, 3 * labels / 4),
                      std::min(disputed, 3 * labels / 4)};
      Metrics metrics(settings(true));
      for (Image& one : sample) {
        size_t& own = left[is_disputed(one) ? 1 : 0];
        one.seed.truth.labelled = own > 0;
        if (own == 0) one.seed.truth.annotation.label = one.seed.predictions.all[1].label;
        own -= std::min<size_t>(own, 1);
        add(metrics, one);
      }
      const auto holds = [&](Slice slice, double truth) {
        const Estimate interval = metrics.main().change(slice).all.estimate();
        return interval.low <= truth && truth <= interval.high ? 1.0 / trials : 0;
      };
      shares.first += holds(kCleanImages, clean_);
      shares.second += holds(kAllConditions, overall_);
    }
    return shares;
  }

 private:
  struct Image {
    Seed seed;
    std::array<Observation, 2> inputs;
  };

  static RunSettings settings(bool few) {
    return {.kind = &kCheckRun,
            .model = {.spec = {.task = "classify"}},
            .labelled = !few,
            .sweep = {.conditions = {"fog"}, .severities = {100, 200}, .few_labels = few}};
  }
  static bool is_disputed(const Image& one) {
    return one.seed.predictions.all[0].label != one.seed.predictions.all[1].label;
  }
  static void add(Metrics& metrics, const Image& one) {
    metrics.update(one.seed);
    for (const Observation& input : one.inputs) metrics.update(one.seed, input);
  }

  // Its label is 0, and wrong answers are 1 and 2.
  Image next(uint32_t row) {
    const auto answers = [](int32_t ours, int32_t theirs) {
      return Predictions{{Prediction{ours}, Prediction{theirs}}, 2};
    };
    const bool disputed = random_.chance(world_.disputed);
    const bool hard = !disputed && random_.chance(world_.both_wrong);
    Image one{{.row = row, .used = true, .truth = {{.label = 0}}, .checksum = random_.next()}};
    one.seed.predictions = hard        ? answers(1, 1)
                           : !disputed ? answers(0, 0)
                           : random_.chance(world_.new_right)
                               ? answers(0, 1)
                               : answers(2, random_.chance(0.8) ? 0 : 1);
    for (float severity = 0; Observation& input : one.inputs) {
      input = {.seed = row, .transform = find_condition("fog"), .strength = ++severity};
      input.predictions = hard ? answers(1, random_.chance(0.7) ? 0 : 1)
                          : disputed
                              ? one.seed.predictions
                              : answers(random_.chance(0.05) ? 2 : 0, random_.chance(0.04) ? 1 : 0);
    }
    return one;
  }

  LabelWorld world_;
  Random random_{1};
  double clean_ = 0;
  double overall_ = 0;
};

}  // namespace nnfuzz::simulation
