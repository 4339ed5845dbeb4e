#include "campaign/rounds.h"

#include <gtest/gtest.h>

namespace nnfuzz {
namespace {

TEST(Pace, MeetsRoundBudgetsExactly) {
  for (const size_t limit : {50, 500, 1000, 5000}) {
    for (const uint64_t budget : {50, 200, 3000, 25'000, 300'000, 1'500'000}) {
      uint64_t inputs = 0;
      while (inputs < budget) inputs += round_size({.round_limit = limit}, inputs);
      EXPECT_EQ(inputs, budget);
    }
  }
}

}  // namespace
}  // namespace nnfuzz
