#include "errors/thresholds.h"

#include "base/random.h"

namespace nnfuzz {
namespace {

constexpr int kThresholdSteps = 100;

double f1_of(double truths, double reported, double right) {
  return ratio(2 * right, truths + reported);
}

size_t half_of(const ReviewedImage& image) { return scramble(image.original) % 2; }

// Of one half of the images, or of all.
std::vector<CurvePoint> curve_of(const Census& census, std::optional<size_t> half = {}) {
  std::array<float, kThresholdSteps> steps{};
  for (int step = 0; step < kThresholdSteps; ++step)
    steps[step] = static_cast<float>(ratio(step, kThresholdSteps));
  std::array<std::pair<double, double>, kThresholdSteps>
      from_step{};  // the reported, and the right
  double truths = 0;
  for (const ReviewedImage& image : census.images) {
    if (half && half_of(image) != half) continue;
    truths += image.labelled_things();
    for (const auto [score, right] : image.review.answers) {
      auto& counts =
          from_step[std::ranges::upper_bound(steps, std::max(score, 0.0F)) - steps.begin() - 1];
      counts = {counts.first + 1, counts.second + (right ? 1 : 0)};
    }
  }
  std::vector<CurvePoint> curve;
  double reported = 0;
  double right = 0;
  for (int step = kThresholdSteps - 1; step > 0; --step) {
    reported += from_step[step].first;
    right += from_step[step].second;
    if (reported > 0)
      curve.push_back({ratio(step, kThresholdSteps), right / reported, ratio(right, truths),
                       f1_of(truths, reported, right)});
  }
  std::ranges::reverse(curve);
  return curve;
}

// Each half of the images may have its own.
AtThreshold at_threshold(const Census& census, const std::array<double, 2>& by_half) {
  Resampled truths;
  Resampled reported;
  Resampled right;
  for (const ReviewedImage& image : census.images) {
    double given = 0;
    double found = 0;
    for (const ScoredAnswer& answer : image.review.answers) {
      if (answer.score < static_cast<float>(by_half[half_of(image)])) continue;
      given += 1;
      found += answer.right ? 1 : 0;
    }
    const Membership in = membership(census.images[image.original].row);
    truths.add(image.labelled_things(), in);
    reported.add(given, in);
    right.add(found, in);
  }
  return {by_half[0], Statistic(right / reported).estimate(), Statistic(right / truths).estimate(),
          combined(f1_of, truths, reported, right)};
}

// The middle of a plateau leaves room on both sides. `current` stays unless another is better.
double best_threshold(const std::vector<CurvePoint>& curve, double current) {
  if (curve.empty()) return current;
  const double most = std::ranges::max(curve, {}, &CurvePoint::f1).f1;
  std::vector<double> best;
  for (const CurvePoint& point : curve) {
    if (point.f1 == most) best.push_back(point.threshold);
  }
  return std::ranges::count(best, current) > 0 ? current : best[best.size() / 2];
}

}  // namespace

Thresholds study_thresholds(const Census& census, float current) {
  const double typed = std::round(1e6 * current) / 1e6;
  Thresholds all{curve_of(census), at_threshold(census, {typed, typed})};
  const double best = best_threshold(all.curve, typed);
  all.best = at_threshold(census, {best, best});
  if (all.best.f1.value <= all.current.f1.value) all.best = all.current;
  const AtThreshold crossed = at_threshold(census, {best_threshold(curve_of(census, 1), typed),
                                                    best_threshold(curve_of(census, 0), typed)});
  all.gain = Statistic(crossed.f1 - all.current.f1, -1).estimate(Unseen::kNothing);
  return all;
}

}  // namespace nnfuzz
