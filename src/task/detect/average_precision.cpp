#include "task/detect/average_precision.h"

#include <ranges>

namespace nnfuzz {
namespace {

// Of the 101 from 0 to 1, each a multiple of 0.01 as NumPy rounds it.
double levels_reached(double right, double truths) {
  const double recall = right / truths;
  auto level = static_cast<int>(recall * 100) + 1;
  while (level * 0.01 > recall) --level;
  return right > 0 ? std::min(level, 100) + 1 : 0;
}

// The same for the halves, with no branch.
float levels_reached(float right, float truths) {
  return static_cast<float>(static_cast<int>(100 * right / truths + 1e-4F) + int{right > 0});
}

// Several samples of the same hits at once, one in each lane.
template <typename Number, size_t kLanes>
class Curves {
 public:
  using Lanes = std::array<Number, kLanes>;

  Curves(const Lanes& truths, int thresholds) : truths_(truths), curves_(thresholds) {
    for (Number& count : truths_) count = std::max<Number>(count, 1);
  }

  // `weights(hit)` is 1 in the lanes that have the hit.
  Lanes mean_area(std::span<const PooledHit> hits, const auto& weights) {
    for (const PooledHit& hit : hits) count(hit, weights(hit));
    // From the worst hit back, so that the best precision at a recall or above is at hand.
    for (const PooledHit& hit : std::views::reverse(hits)) retrace(hit, weights(hit));
    for (Number& area : area_) area /= static_cast<Number>(101 * curves_.size());
    return area_;
  }

 private:
  // At one threshold of IoU.
  struct Curve {
    Lanes right{};
    Lanes ignored{};
    Lanes best{};
  };

  static void add(Lanes& sum, const Lanes weights, Number sign) {
    for (size_t i = 0; i < kLanes; ++i) sum[i] += sign * weights[i];
  }

  void count(const PooledHit& hit, const Lanes& weights) {
    add(seen_, weights, 1);
    for (size_t level = 0; level < curves_.size() && (hit.right | hit.ignored) != 0; ++level) {
      if ((hit.ignored >> level & 1) != 0) add(curves_[level].ignored, weights, 1);
      if ((hit.right >> level & 1) != 0) add(curves_[level].right, weights, 1);
    }
  }

  void retrace(const PooledHit& hit, const Lanes& weights) {
    for (size_t level = 0; level < curves_.size() && (hit.right | hit.ignored) != 0; ++level) {
      if ((hit.ignored >> level & 1) != 0) add(curves_[level].ignored, weights, -1);
      if ((hit.right >> level & 1) != 0) step_down(curves_[level], weights);
    }
    add(seen_, weights, -1);
  }

  // It works on copies, which the compiler knows not to overlap, and so vectorises.
  void step_down(Curve& curve, const Lanes weights) {
    Curve own = curve;
    for (size_t i = 0; i < kLanes; ++i) {
      const Number reported = seen_[i] - own.ignored[i];
      const Number precision = own.right[i] / (reported + static_cast<Number>(reported == 0));
      own.best[i] = own.best[i] > precision ? own.best[i] : precision;
      const Number before = levels_reached(own.right[i], truths_[i]);
      own.right[i] -= weights[i];
      area_[i] += own.best[i] * (before - levels_reached(own.right[i], truths_[i]));
    }
    curve = own;
  }

  Lanes truths_;
  Lanes seen_{};
  Lanes area_{};
  std::vector<Curve> curves_;
};

}  // namespace

MatchStats AveragePrecision::reduced(const MatchStats& matches) const {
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
  figure.value =
      Curves<double, 1>({sample.truths.value}, thresholds_).mean_area(hits, [](const PooledHit&) {
        return std::array{1.0};
      })[0];
  figure.halves = Curves<float, kHalves>(sample.truths.halves, thresholds_)
                      .mean_area(hits, [](const PooledHit& hit) {
                        const Membership in = *hit.in;
                        std::array<float, kHalves> weights;
                        for (size_t i = 0; i < kHalves; ++i) weights[i] = in[i];
                        return weights;
                      });
  for (size_t i = 0; i < kHalves; ++i) {
    if (sample.truths.halves[i] == 0) figure.halves[i] = NAN;
  }
  return figure;
}

}  // namespace nnfuzz
