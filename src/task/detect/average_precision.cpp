#include "task/detect/average_precision.h"

#include <bit>
#include <ranges>

#include "task/detect/half_curves.h"

namespace nnfuzz {
namespace {

MetricInfo over_classes(MetricInfo info) {
  info.over_classes = true;
  return info;
}

// Of the 101 from 0 to 1, each a multiple of 0.01 as NumPy rounds it.
double levels_reached(double right, double truths) {
  const double recall = right / truths;
  auto level = static_cast<int>(recall * 100) + 1;
  while (level * 0.01 > recall) --level;
  return right > 0 ? std::min(level, 100) + 1 : 0;
}

// On all the images, in double precision. The mean over the first `thresholds` of IoU.
double average_precision(std::span<const PooledHit> hits, double truths, int thresholds) {
  struct Curve {
    double right = 0;
    double ignored = 0;
    double best = 0;
  };
  std::vector<Curve> curves(thresholds);
  const auto each_curve = [&](unsigned bits, const auto& visit) {
    for (bits &= (1U << thresholds) - 1; bits != 0; bits &= bits - 1)
      visit(curves[std::countr_zero(bits)]);
  };
  for (const PooledHit& hit : hits) {
    each_curve(hit.ignored, [](Curve& curve) { curve.ignored += 1; });
    each_curve(hit.right, [](Curve& curve) { curve.right += 1; });
  }
  auto seen = static_cast<double>(hits.size());
  double area = 0;
  // From the worst hit back, so that the best precision at a recall or above is at hand.
  for (const PooledHit& hit : std::views::reverse(hits)) {
    each_curve(hit.ignored, [](Curve& curve) { curve.ignored -= 1; });
    each_curve(hit.right, [&](Curve& curve) {
      curve.best = std::max(curve.best, curve.right / std::max(seen - curve.ignored, 1.0));
      const double before = levels_reached(curve.right, truths);
      curve.right -= 1;
      area += curve.best * (before - levels_reached(curve.right, truths));
    });
    seen -= 1;
  }
  return area / (101 * thresholds);
}

}  // namespace

AveragePrecision::AveragePrecision(int thresholds, MetricInfo info, bool of_figures)
    : PooledMetric(over_classes(std::move(info))),
      thresholds_(thresholds),
      of_figures_(of_figures) {}

MatchStats AveragePrecision::reduced(const MatchStats& all) const {
  if (of_figures_ && all.figures.empty()) return {};
  const MatchStats& matches = of_figures_ ? all.figures[0] : all;
  MatchStats ranked{.counts = matches.counts};
  for (MatchStats::Hit hit : matches.hits) {
    hit.ignored &= ~MatchStats::Hit::kOnlyRanked;
    if ((hit.ignored & MatchStats::Hit::kOnlyReported) == 0) ranked.hits.push_back(hit);
  }
  return ranked;
}

Resampled AveragePrecision::score(const ClassSample& sample) const {
  Resampled figure = sample.truths;
  if (figure.images == 0) return figure;
  // False boxes after the last right one change nothing.
  std::span<const PooledHit> hits = sample.hits;
  while (!hits.empty() && hits.back().right == 0) hits = hits.first(hits.size() - 1);
  figure.value = average_precision(hits, std::max(sample.truths.value, 1.0), thresholds_);
  figure.halves = average_precision_of_halves(hits, sample.truths.halves, thresholds_);
  for (size_t i = 0; i < kHalves; ++i) {
    if (sample.truths.halves[i] == 0) figure.halves[i] = NAN;
  }
  return figure;
}

}  // namespace nnfuzz
