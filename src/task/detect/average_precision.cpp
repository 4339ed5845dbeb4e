#include "task/detect/average_precision.h"

namespace nnfuzz {
namespace {

// Of the 101 from 0 to 1, each a multiple of 0.01 as NumPy rounds it.
int levels_reached(double recall) {
  auto level = static_cast<int>(recall * 100) + 1;
  while (level * 0.01 > recall) --level;
  return std::min(level, 100) + 1;
}

// At each level, the best precision at that recall or above.
double area_under(const std::vector<std::pair<int, double>>& curve) {
  double best = 0;
  double sum = 0;
  for (size_t i = curve.size(); i-- > 0;) {
    best = std::max(best, curve[i].second);
    sum += best * (curve[i].first - (i > 0 ? curve[i - 1].first : 0));
  }
  return sum / 101;
}

}  // namespace

double AveragePrecision::score(const ClassSample& sample) const {
  std::array<double, MatchStats::kThresholds> right{};
  std::array<double, MatchStats::kThresholds> ignored{};
  for (auto& curve : curves_) curve.clear();
  double seen = 0;
  for (const PooledHit& hit : sample.hits) {
    const double copies = sample.drawn[hit.image];
    seen += copies;
    if (copies == 0 || (hit.right | hit.ignored) == 0) continue;
    for (size_t level = 0; level < curves_.size(); ++level) {
      if ((hit.ignored >> level & 1) != 0) ignored[level] += copies;
      if ((hit.right >> level & 1) == 0) continue;
      right[level] += copies;
      curves_[level].emplace_back(levels_reached(right[level] / sample.truths),
                                  right[level] / (seen - ignored[level]));
    }
  }
  double sum = 0;
  for (const auto& curve : curves_) sum += area_under(curve);
  return sum / static_cast<double>(curves_.size());
}

}  // namespace nnfuzz
