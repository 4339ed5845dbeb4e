#include "stats/rates.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "stats/interval.h"

namespace nnfuzz {
namespace {

// A second decimal only where the interval is narrow enough for it to matter.
int decimals_for(const Estimate& rate) { return rate.high - rate.low < 0.02 ? 2 : 1; }

// Of trials that lie between `least` and 1.
Estimate estimate_mean(const Clusters& clusters, uint64_t images, double least = 0) {
  return {clusters.mean(), clusters.bound(least, kEachTail), clusters.bound(1, kEachTail), images};
}

}  // namespace

Estimate binomial(uint64_t events, uint64_t trials) {
  Clusters clusters;
  clusters.add(1, 1, events);
  clusters.add(0, 1, trials - events);
  return estimate_mean(clusters, trials);
}

std::tuple<bool, double, double> most_failing_first(uint64_t failures, uint64_t trials,
                                                    double whole) {
  const Estimate rate = binomial(failures, trials);
  return weakest_first({-rate.value, -rate.high, -rate.low, trials}, -whole);
}

Estimate from_share(double share, uint64_t trials) {
  return binomial(std::llround(share * static_cast<double>(trials)), trials);
}

void Rate::add_value(int64_t cluster, int value) {
  for (Count* count : {&clusters_[cluster], &total_}) {
    ++count->trials;
    count->sum += value;
  }
}

Estimate Rate::estimate_from(double least) const {
  Clusters clusters;
  for (const auto& [cluster, count] : clusters_) {
    clusters.add(static_cast<double>(count.sum), static_cast<double>(count.trials));
  }
  return estimate_mean(clusters, total_.trials, least);
}

Json rate_json(const Estimate& estimate, const std::string& name) {
  return {{name, estimate.value},
          {"low", estimate.low},
          {"high", estimate.high},
          {"images", estimate.images}};
}

Estimate rate_from_json(const Json& json) {
  return {json.at("value"), json.at("low"), json.at("high"), json.at("images")};
}

std::string interval_text(const Estimate& rate) {
  const int decimals = decimals_for(rate);
  return fmt::format("{} to {}", percent(rate.low, decimals), percent(rate.high, decimals));
}

std::string share_text(const Estimate& rate) {
  if (rate.images == 0) return "no rate";
  return fmt::format("{} (95% interval {})", percent(rate.value, decimals_for(rate)),
                     interval_text(rate));
}

std::string rate_text(const Estimate& rate, std::string_view noun) {
  if (rate.images == 0) return fmt::format("not measured, on {}", counted(0, noun));
  return fmt::format("{} of {} (95% interval {})", percent(rate.value, decimals_for(rate)),
                     counted(rate.images, noun), interval_text(rate));
}

std::string change_text(const Estimate& change) {
  return fmt::format("{:+.2f} points (95% interval {:+.2f} to {:+.2f})", 100 * change.value,
                     100 * change.low, 100 * change.high);
}

}  // namespace nnfuzz
