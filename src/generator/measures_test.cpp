#include "generator/measures.h"

#include <cmath>

#include "base/testing.h"
#include "generator/neurons.h"

namespace nnfuzz {
namespace {

TEST(ValidErrors, NeedTheModelWrongAndTheJudgeRight) {
  using Labels = std::vector<int32_t>;
  const ValidErrors rates =
      valid_error_rates(Labels{0, 0, 1, 1}, Labels{1, 1, 1, 0}, Labels{0, 0, 1, 0});
  EXPECT_EQ(rates.overall, 0.5);
  EXPECT_EQ(rates.by_class, (std::map<int32_t, double>{{0, 1.0}, {1, 0.0}}));
}

TEST(NearestDistance, StaysWithinAClassAndSkipsTheImageItself) {
  WorkerPool pool(1);
  const Samples samples{{{1, 1, 1}, {0, 51, 255, 52}}, {0, 0, 0, 1}};
  EXPECT_NEAR(*nearest_distance(samples, samples, pool), (0.2 + 0.2 + 0.8) / 3, 1e-12);
  EXPECT_EQ(*nearest_distance(samples, Samples(samples), pool), 0);
  EXPECT_FALSE(nearest_distance(samples, {{{1, 1, 1}, {0}}, {2}}, pool));
}

TEST(InceptionScore, RunsFromOneToTheNumberOfClasses) {
  using Logits = std::vector<float>;
  EXPECT_NEAR(inception_score(Logits{900, 0, 0, 0, 900, 0, 0, 0, 900}, 3), 3, 1e-9);
  EXPECT_NEAR(inception_score(Logits{9, 0, 0, 9, 0, 0}, 3), 1, 1e-9);
}

TEST(FrechetDistance, MatchesTheClosedFormForCovariancesThatDoNotCommute) {
  // Covariances diag(2/3, 8/3) and 4/3 [[1, 1], [1, 1]]; means (0, 0) and (3, 0).
  const std::vector<float> a = {1, 0, -1, 0, 0, 2, 0, -2};
  const std::vector<float> b = {4, 1, 2, -1, 4, 1, 2, -1};
  EXPECT_NEAR(*frechet_distance(a, b, 2), 9 + 10.0 / 3 + 8.0 / 3 - 2 * std::sqrt(40.0 / 9), 1e-6);
  EXPECT_NEAR(*frechet_distance(a, a, 2), 0, 1e-9);
  EXPECT_FALSE(frechet_distance(a, std::span(b).first(2), 2));
}

TEST(Neurons, AreScaledByLayerAndCoveredTestByTest) {
  const ScaledNeurons images({0, 10, 5, 3, 1, /**/ 10, 0, 5, 3, 1}, {3, 2});
  const std::vector<int32_t> targets = {1, 2};
  EXPECT_EQ(measure_targets(images, targets, 0.6).value, 0.75);
  EXPECT_EQ(measure_targets(images, targets, 0.6).activation_rate, 0.5);
  EXPECT_EQ(measure_untargeted(images, targets, 0.6).activation_rate, 0.25);
  const std::vector<Growth> trials = grow_real(images, {});
  EXPECT_EQ(median_coverage(trials).back(), 0.6);
  EXPECT_EQ(effort_to_reach(trials, 0.4)->tests, 1);
  EXPECT_EQ(effort_to_reach(trials, 0.6)->tests, 2);
  EXPECT_FALSE(effort_to_reach(trials, 1));
}

}  // namespace
}  // namespace nnfuzz
