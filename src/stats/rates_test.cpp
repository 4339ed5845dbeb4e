#include "stats/rates.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "stats/statistic.h"

namespace nnfuzz {
namespace {

// Newcombe (1998), Table II, gives the exact intervals.
TEST(Rate, IsClopperAndPearsonsIntervalForIndependentTrials) {
  Rate some;
  for (int i = 0; i < 263; ++i) some.add(i, i < 81);
  EXPECT_NEAR(some.estimate().low, 0.2527, 2e-4);
  EXPECT_NEAR(some.estimate().high, 0.3676, 2e-4);
  EXPECT_EQ(binomial(0, 20).low, 0);
  EXPECT_NEAR(binomial(0, 20).high, 0.1684, 1e-3);
  EXPECT_NEAR(binomial(1, 29).low, 0.0009, 1e-4);
  EXPECT_NEAR(binomial(1, 29).high, 0.1776, 1e-3);
  EXPECT_NEAR(binomial(20, 20).low, 1 - 0.1684, 1e-3);
}

// Seeds with `mutants` each. A fragile seed's mutants have the event with a chance of `within`, and
// the others' never. With `against`, that share of the fragile seeds count against the mean.
struct World {
  int seeds;
  int mutants;
  double rate;
  double within;
  double against = 0;

  double truth() const { return rate * (1 - 2 * against); }

  Estimate sample(std::mt19937_64& random) const {
    Clusters clusters;
    // How many seeds have each sum, drawn one sum at a time from those that are left.
    int left = seeds;
    double unspent = 1;
    double ways = 1;
    for (int events = 1; events <= mutants; ++events) {
      ways = ways * (mutants - events + 1) / events;
      const double chance =
          rate / within * ways * std::pow(within, events) * std::pow(1 - within, mutants - events);
      for (const auto& [sum, share] :
           {std::pair(events, 1 - against), std::pair(-events, against)}) {
        const int count = std::binomial_distribution(
            left, std::clamp(chance * share / unspent, 0.0, 1.0))(random);
        clusters.add(sum, mutants, count);
        left -= count;
        unspent -= chance * share;
      }
    }
    clusters.add(0, mutants, left);
    return Statistic(clusters, against > 0 ? -1 : 0).estimate();
  }

  double coverage() const {
    const int trials = 1000;
    std::mt19937_64 random(seeds);  // NOLINT(bugprone-random-generator-seed): it has to repeat
    int covered = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const Estimate found = sample(random);
      covered += found.low <= truth() && truth() <= found.high ? 1 : 0;
    }
    return ratio(covered, trials);
  }
};

class Coverage : public testing::TestWithParam<int> {};

TEST_P(Coverage, HoldsForClusteredRatesAndPairedChanges) {
  for (const double rate : {0.001, 0.01, 0.1, 0.5}) {
    for (const double against : {0.0, 0.8}) {
      for (const double within : {rate, 0.6, 1.0}) {
        const World world{GetParam(), GetParam() > 100 ? 4 : 12, rate, within, against};
        EXPECT_GE(world.coverage(), 0.93) << rate << " " << within << " " << against;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Coverage, testing::Values(20, 100, 1000, 10'000));

TEST(Rate, IsNoWiderThanItNeedsToBeOnMuchData) {
  const Estimate half = binomial(5000, 10'000);
  EXPECT_NEAR(half.high - half.low, 2 * 1.96 * 0.005, 2e-4);
}

TEST(PairedChange, SeesADifferenceThatSeparateIntervalsWouldHide) {
  PairedChange change;
  for (int i = 0; i < 1000; ++i) change.add(i, i < 700, i < 720);
  EXPECT_GT(binomial(700, 1000).high, binomial(720, 1000).low);
  EXPECT_NEAR(change.estimate().value, 0.02, 1e-12);
  EXPECT_GT(change.estimate().low, 0.01);
}

}  // namespace
}  // namespace nnfuzz
