// A few quick samples of what `./dev bench intervals` measures at length.
#include "verdict/simulation.h"

#include <gtest/gtest.h>

#include "verdict/label_simulation.h"

namespace nnfuzz::simulation {
namespace {

void expect_honest(const World& world, uint32_t images) {
  const auto [value, change, passes] = Population::of(world, 10'000).sample(images, 40);
  EXPECT_GE(value, 0.9) << world.task;
  EXPECT_GE(change, 0.9) << world.task;
  EXPECT_LE(passes, 0.06) << world.task;
}

TEST(Simulation, IntervalsAllowForTheBiasOfMapWhereMostClassesAreRare) {
  expect_honest({"detect", 80, Harm::kScattered}, 100);
}

TEST(Simulation, IntervalsAllowForLossesThatASampleMayLack) {
  expect_honest({"segment", 20, Harm::kWholeImages}, 100);
  expect_honest({"multilabel", 20, Harm::kRareClasses}, 100);
}

TEST(Simulation, IntervalsAllowForTheImagesThatHaveNoLabel) {
  const auto [clean, overall] = FewLabels({0.2, 0.1, 0.1}).coverage(500, 40, 40);
  EXPECT_GE(clean, 0.9);
  EXPECT_GE(overall, 0.9);
}

}  // namespace
}  // namespace nnfuzz::simulation
