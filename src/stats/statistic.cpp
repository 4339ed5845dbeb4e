#include "stats/statistic.h"

#include <algorithm>

namespace nnfuzz {

// The images unlike any in the sample that a bound from halves allows for, where only single inputs
// may differ; and where the bound is to show a loss at a very small risk.
constexpr double kFewUnseen = 0.27;
constexpr double kUnseenInALoss = 0.5;

double Statistic::value() const {
  const auto* clusters = std::get_if<Clusters>(&data_);
  return clusters != nullptr ? clusters->mean() : resampled().value;
}

uint64_t Statistic::images() const {
  const auto* clusters = std::get_if<Clusters>(&data_);
  return clusters != nullptr ? clusters->count() : resampled().images;
}

double Statistic::bound(int side, double risk, Unseen unseen, double factor) const {
  const auto choose = [unseen](double anything, double little) {
    return unseen == Unseen::kAnything ? anything : unseen == Unseen::kLittle ? little : 0;
  };
  if (const auto* clusters = std::get_if<Clusters>(&data_)) {
    return clusters->scaled(factor).bound(side < 0 ? least_ : 1, risk,
                                          choose(1, 1 / clusters->typical_weight()));
  }
  const Resampled& figure = resampled();
  const double count = choose(1, kFewUnseen);
  if (side < 0) return std::max(figure.wary_bound(side, risk, count, factor), least_);
  const double usual = figure.wary_bound(side, std::max(risk, kEachTail), count, factor);
  return risk >= kEachTail ? usual
                           : std::max(usual, figure.bound(side, risk, kUnseenInALoss, factor));
}

double Statistic::variance() const {
  const auto* clusters = std::get_if<Clusters>(&data_);
  return clusters != nullptr ? clusters->variance() : resampled().variance();
}

Estimate Statistic::estimate(Unseen unseen) const {
  return {value(), bound(-1, kEachTail, unseen), bound(1, kEachTail, unseen), images()};
}

}  // namespace nnfuzz
