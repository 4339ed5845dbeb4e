#include "stats/rates.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace nnfuzz {
namespace {

// Published values of Wilson's interval, for 81 of 263 and 0 of 20.
TEST(Rate, IsWilsonsIntervalForIndependentTrials) {
  Rate some;
  for (int i = 0; i < 263; ++i) some.add(i, i < 81);
  EXPECT_NEAR(some.estimate().low, 0.2553, 1e-4);
  EXPECT_NEAR(some.estimate().high, 0.3662, 1e-4);
  Rate none;
  for (int i = 0; i < 20; ++i) none.add(i, false);
  EXPECT_NEAR(none.estimate().high, 0.1611, 1e-4);
}

TEST(Rate, CoversTheTruthWhenMutantsOfASeedAreAlike) {
  // One seed in ten fails half the time, and the others never.
  Random random(8);
  int covered = 0;
  for (int trial = 0; trial < 300; ++trial) {
    Rate rate;
    for (int seed = 0; seed < 100; ++seed) {
      const bool fragile = random.chance(0.1);
      for (int mutant = 0; mutant < 20; ++mutant) rate.add(seed, fragile && random.chance(0.5));
    }
    covered += rate.estimate().low <= 0.05 && 0.05 <= rate.estimate().high ? 1 : 0;
  }
  EXPECT_GE(covered, 275);
}

}  // namespace
}  // namespace nnfuzz
