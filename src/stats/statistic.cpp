#include "stats/statistic.h"

#include <algorithm>

namespace nnfuzz {

// The images unlike any in the sample that a bound from halves allows for. With the second, the
// upper bound is about Clopper and Pearson's where all images are alike.
constexpr double kUnseenBelow = 1;
constexpr double kUnseenAbove = 1.85;
// As a share of those: where only single inputs may differ, and at a very small risk.
constexpr double kFew = 0.27;

double Statistic::value() const {
  if (const auto* partly = std::get_if<PartlyLabelled>(&data_)) return partly->mean();
  const auto* clusters = std::get_if<Clusters>(&data_);
  return clusters != nullptr ? clusters->mean() : resampled().value;
}

uint64_t Statistic::images() const {
  if (const auto* partly = std::get_if<PartlyLabelled>(&data_)) return partly->count();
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
  if (const auto* partly = std::get_if<PartlyLabelled>(&data_))
    return partly->bound(side < 0 ? least_ : 1, risk, choose(1, 1 / partly->typical_weight()),
                         factor);
  const Resampled& figure = resampled();
  // Such an image moves the figure by no more than the room that there is on that side.
  const double room = std::min(side < 0 ? figure.value - least_ : 1 - figure.value, 1.0);
  const double share = choose(1, kFew) * room;
  if (side < 0)
    return std::max(figure.wary_bound(side, risk, share * kUnseenBelow, factor), least_);
  const double usual = figure.bound(side, std::max(risk, kEachTail), share * kUnseenAbove, factor);
  return risk >= kEachTail ? usual
                           : std::max(usual, figure.bound(side, risk, kFew * kUnseenAbove, factor));
}

double Statistic::variance() const {
  return std::visit([](const auto& data) { return data.variance(); }, data_);
}

Estimate Statistic::estimate(Unseen unseen) const {
  return {value(), bound(-1, kEachTail, unseen), bound(1, kEachTail, unseen), images()};
}

}  // namespace nnfuzz
