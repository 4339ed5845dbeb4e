#include "oracle/oracle.h"

#include <gtest/gtest.h>

namespace nnfuzz {
namespace {

TEST(Oracle, PutsNonFiniteScoresFirstAndLeavesCloseCallsOpen) {
  const auto one = [](int32_t label) { return Opinions{{Opinion{label}}}; };
  EXPECT_TRUE(decide(Failure::kWrongLabel, one(3), 3, 2).passes);
  EXPECT_EQ(decide(Failure::kWrongLabel, one(4), 3, -2).failure, FindingKind::kMisclassified);
  EXPECT_EQ(decide(Failure::kWrongLabel, one(kNonFiniteLabel), 3, 0).failure,
            FindingKind::kNonFinite);
  EXPECT_FALSE(decide(Failure::kWrongLabel, one(4), 3, -1e-6F).failure);
  EXPECT_FALSE(decide(Failure::kWrongLabel, one(4), 3, -1e-6F).passes);
}

TEST(Oracle, WithASecondModelOnlyDisagreementFails) {
  const auto two = [](Opinion main, Opinion other) {
    return decide(Failure::kDisagreement, {{main, other}, 2}, 3, 0);
  };
  EXPECT_FALSE(two({4, 1, 2}, {4, 1, 2}).failure);
  EXPECT_FALSE(two({4, 1, 2}, {4, 1, 2}).passes);
  EXPECT_EQ(two({3, 1, 2}, {4, 1, 1}).failure, FindingKind::kDisagreement);
  EXPECT_LT(two({3, 1, 2}, {4, 1, 1}).margin, two({3, 1, 2}, {4, 1, 0.1F}).margin);
}

}  // namespace
}  // namespace nnfuzz
