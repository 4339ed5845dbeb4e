#include "stats/distributions.h"

#include <gtest/gtest.h>

namespace nnfuzz {
namespace {

TEST(Distributions, StudentsQuantilesAreThoseOfTheTables) {
  EXPECT_NEAR(student_quantile(0.025, 1), 12.706, 1e-3);
  EXPECT_NEAR(student_quantile(0.025, 2), 4.303, 1e-3);
  EXPECT_NEAR(student_quantile(0.025, 9), 2.262, 1e-3);
  EXPECT_NEAR(student_quantile(0.0005, 30), 3.646, 1e-3);
}

TEST(Distributions, TheSignTestIsTheBinomialTail) {
  EXPECT_DOUBLE_EQ(sign_test(5, 0), 1.0 / 32);
  EXPECT_DOUBLE_EQ(sign_test(8, 2), (1 + 10 + 45) / 1024.0);
  EXPECT_EQ(sign_test(0, 0), 1);
}

}  // namespace
}  // namespace nnfuzz
