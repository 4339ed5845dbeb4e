#include "errors/thresholds.h"

namespace nnfuzz {
namespace {

constexpr int kThresholdSteps = 100;

double labelled_in(const ReviewedImage& image) {
  return static_cast<double>(std::ranges::count_if(
      image.review.pairings, [](const Pairing& one) { return is_rated(one, Over::kLabelled); }));
}

double f1_of(double truths, double reported, double right) {
  return ratio(2 * right, truths + reported);
}

std::vector<CurvePoint> curve_of(const Census& census) {
  std::array<float, kThresholdSteps> steps{};
  for (int step = 0; step < kThresholdSteps; ++step)
    steps[step] = static_cast<float>(ratio(step, kThresholdSteps));
  std::array<std::pair<double, double>, kThresholdSteps>
      from_step{};  // the reported, and the right
  double truths = 0;
  for (const ReviewedImage& image : census.images) {
    truths += labelled_in(image);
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

AtThreshold at_threshold(const Census& census, double threshold) {
  Resampled truths;
  Resampled reported;
  Resampled right;
  for (const ReviewedImage& image : census.images) {
    double given = 0;
    double found = 0;
    for (const ScoredAnswer& answer : image.review.answers) {
      if (answer.score < static_cast<float>(threshold)) continue;
      given += 1;
      found += answer.right ? 1 : 0;
    }
    const Membership in = membership(census.images[image.original].row);
    truths.add(labelled_in(image), in);
    reported.add(given, in);
    right.add(found, in);
  }
  return {threshold, Statistic(right / reported).estimate(), Statistic(right / truths).estimate(),
          combined(f1_of, truths, reported, right)};
}

}  // namespace

Thresholds study_thresholds(const Census& census, float current) {
  // As the user typed it.
  const double typed = std::round(1e6 * current) / 1e6;
  Thresholds all{curve_of(census), at_threshold(census, typed)};
  CurvePoint best{.threshold = typed, .f1 = all.current.f1.value};
  std::vector<double> equals;
  for (const CurvePoint& point : all.curve) {
    if (point.f1 > best.f1 + 1e-12) {
      best = point;
      equals.clear();
    }
    if (point.f1 == best.f1 && best.threshold != typed) equals.push_back(point.threshold);
  }
  // The middle of a plateau leaves room on both sides.
  all.best = equals.empty() ? all.current : at_threshold(census, equals[equals.size() / 2]);
  all.gain = Statistic(all.best.f1 - all.current.f1, -1).estimate(Unseen::kNothing);
  return all;
}

}  // namespace nnfuzz
