#include "stats/rates.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace nnfuzz {

void Rate::add(int64_t cluster, bool event) {
  for (Count* count : {&clusters_[cluster], &total_}) {
    ++count->trials;
    count->events += event ? 1 : 0;
  }
}

Estimate Rate::estimate() const {
  if (total_.trials == 0) return {};
  constexpr double kZ = 1.959964;
  const auto trials = static_cast<double>(total_.trials);
  const auto clusters = static_cast<double>(clusters_.size());
  const double p = static_cast<double>(total_.events) / trials;

  // With no events, or one cluster, the data cannot show that a cluster is worth more than a trial.
  double n = clusters;
  if (p > 0 && p < 1 && clusters > 1) {
    double squares = 0;
    for (const auto& [cluster, count] : clusters_) {
      squares +=
          std::pow(static_cast<double>(count.events) - p * static_cast<double>(count.trials), 2);
    }
    const double variance = squares * clusters / (clusters - 1) / (trials * trials);
    n = clusters == trials ? trials : std::min(p * (1 - p) / variance, trials);
  }
  const double centre = (p + kZ * kZ / (2 * n)) / (1 + kZ * kZ / n);
  const double reach = kZ * std::sqrt(p * (1 - p) / n + kZ * kZ / (4 * n * n)) / (1 + kZ * kZ / n);
  return {p, std::clamp(centre - reach, 0.0, p), std::clamp(centre + reach, p, 1.0), total_.trials};
}

Estimate net_change(const Rate& gains, const Rate& losses) {
  // Newcombe's way of combining two intervals.
  const Estimate up = gains.estimate();
  const Estimate down = losses.estimate();
  const double change = up.value - down.value;
  return {change, change - std::hypot(up.value - up.low, down.high - down.value),
          change + std::hypot(up.high - up.value, down.value - down.low), up.images};
}

Json rate_json(const Estimate& estimate, const std::string& name) {
  return {{name, estimate.value},
          {"low", estimate.low},
          {"high", estimate.high},
          {"images", estimate.images}};
}

}  // namespace nnfuzz
