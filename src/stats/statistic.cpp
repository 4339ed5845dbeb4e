#include "stats/statistic.h"

#include <algorithm>

namespace nnfuzz {

// With the first, the bootstrap's bound is about Clopper and Pearson's where all images are alike.
constexpr double kPseudoCount = 1.85;
constexpr double kSmallPseudoCount = 0.5;

double Statistic::value() const {
  const auto* clusters = std::get_if<Clusters>(&data_);
  return clusters != nullptr ? clusters->mean() : draws().value();
}

uint64_t Statistic::images() const {
  const auto* clusters = std::get_if<Clusters>(&data_);
  return clusters != nullptr ? clusters->count() : draws().images;
}

double Statistic::bound(int side, double risk, Unseen unseen, double factor) const {
  const auto choose = [unseen](double anything, double little) {
    return unseen == Unseen::kAnything ? anything : unseen == Unseen::kLittle ? little : 0;
  };
  if (const auto* clusters = std::get_if<Clusters>(&data_)) {
    return clusters->scaled(factor).bound(side < 0 ? least_ : 1, risk,
                                          choose(1, 1 / clusters->typical_weight()));
  }
  const double pseudo_count = choose(kPseudoCount, kSmallPseudoCount);
  if (side < 0) return std::max(draws().bound(side, risk, pseudo_count, factor), least_);
  // Below a risk of 2.5% it takes the smaller pseudo-count, and is never tighter than at 2.5%.
  const double usual = draws().bound(side, std::max(risk, kEachTail), pseudo_count, factor);
  return risk >= kEachTail ? usual
                           : std::max(usual, draws().bound(side, risk, kSmallPseudoCount, factor));
}

Estimate Statistic::estimate(Unseen unseen) const {
  return {value(), bound(-1, kEachTail, unseen), bound(1, kEachTail, unseen), images()};
}

}  // namespace nnfuzz
