#include "stats/check.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

// The chances that the new model loses and gains an input. `together` makes an image's inputs
// alike.
struct Pair {
  double loses;
  double gains;
  bool together;
};

// With the early looks of a real run.
Outcome simulate(const Pair& pair, int images, double tolerance, Random& random) {
  const Conditions conditions{find_condition("fog"), find_condition("rain"),
                              find_condition("tilt")};
  Changes changes;
  for (int i = 0, look = 62; i < images; ++i) {
    const double shared = random.unit();
    const auto opinions = [&] {
      const double draw = pair.together ? shared : random.unit();
      Opinions both{.count = 2};
      both.all[0].label = i % 3 + (draw < pair.loses ? 1 : 0);
      both.all[1].label = i % 3 + (draw > 1 - pair.gains ? 1 : 0);
      return both;
    };
    std::vector<Observation> inputs;
    for (const Transform* condition : conditions)
      inputs.push_back({0, 0, condition, 1, opinions()});
    changes.add({.label = i % 3, .opinions = opinions()}, inputs, inputs.size());
    if (i != look) continue;
    look *= 2;
    const Check early = judge_changes(changes, tolerance, WeightRelation::kNone, kEarlyRisk);
    if (early.settled()) return early.outcome;
  }
  return judge_changes(changes, tolerance, WeightRelation::kNone, kFinalRisk).outcome;
}

constexpr int kTrials = 60;

int count_outcomes(const Pair& pair, int images, double tolerance, bool (*counts)(Outcome)) {
  Random random(images);
  int found = 0;
  for (int trial = 0; trial < kTrials; ++trial)
    found += counts(simulate(pair, images, tolerance, random)) ? 1 : 0;
  return found;
}

bool is_worse(Outcome outcome) { return outcome == Outcome::kWorse; }

TEST(Check, SeldomPassesAModelThatIsJustPastTheTolerance) {
  for (const Pair pair :
       {Pair{0.0101, 0, true}, Pair{0.0101, 0, false}, Pair{0.0401, 0.03, true}}) {
    int passed = 0;
    for (const int images : {100, 400, 1000}) passed += count_outcomes(pair, images, 0.01, passes);
    EXPECT_LE(passed, 0.05 * 3 * kTrials);
  }
}

TEST(Check, SeldomCallsAnEqualModelWorseEvenWithNoTolerance) {
  for (const bool together : {true, false}) {
    EXPECT_LE(count_outcomes({0.05, 0.05, together}, 600, 0, is_worse), 0.05 * kTrials);
  }
}

TEST(Check, SettlesPlainCases) {
  EXPECT_EQ(count_outcomes({0.15, 0.01, false}, 500, 0.01, is_worse), kTrials);
  EXPECT_EQ(count_outcomes({0, 0, false}, 400, 0.01, passes), kTrials);
}

TEST(Check, SaysHowManyMoreImagesWouldSettleIt) {
  Changes changes;
  const auto add = [&](uint64_t images) {
    const Observation input{.transform = find_condition("fog"), .opinions = {.count = 2}};
    while (images-- > 0) changes.add({.opinions = input.opinions}, {&input, 1}, 1);
    return judge_changes(changes, 0.01, WeightRelation::kNone, kFinalRisk);
  };
  const Check first = add(100);
  ASSERT_EQ(first.outcome, Outcome::kInconclusive);
  EXPECT_LT(first.more_images, 400U);
  EXPECT_EQ(add(first.more_images.value()).outcome, Outcome::kNoWorse);
}

}  // namespace
}  // namespace nnfuzz
