#include "verdict/judge.h"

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

// A check that is given its inputs image by image.
class Checking {
 public:
  explicit Checking(double tolerance, const char* task = "classify")
      : metrics_(RunSettings{.kind = &kCheckRun,
                             .model = {.spec = {.task = task}},
                             .classes = 2,
                             .sweep = {{"fog", "rain", "tilt"}, {100}}}),
        job_{{.gates = {.tolerance = tolerance}}} {}

  // `right(condition)` says whether each model has an input right; the clean one is number 3.
  void add(int32_t label, const auto& right) {
    const auto fill = [&](auto& row, int condition) {
      const std::array<bool, 2> both = right(condition);
      row.predictions = {{Prediction{label + !both[0]}, Prediction{label + !both[1]}}, 2};
      for (const bool found : both)
        row.matches.push_back({.counts = {{label, 0, 1, found, found}}});
    };
    Seed image{.row = static_cast<uint32_t>(job_.progress.inputs),
               .used = true,
               .truth = {{.label = label}},
               .checksum = job_.progress.inputs};
    fill(image, 3);
    metrics_.update(image);
    for (int i = 0; i < 3; ++i) {
      Observation input{.transform = find_condition(metrics_.settings().sweep.conditions[i]),
                        .strength = 1};
      fill(input, i);
      metrics_.update(image, input);
    }
    job_.progress.inputs += 4;
  }

  Verdict verdict(Stop stop = Stop::kDone) {
    job_.progress.stop = stop;
    Evidence evidence = metrics_.completed({metrics_.settings(), {job_}});
    evidence.early = stop == Stop::kUnfinished;
    return judge(metrics_, evidence);
  }

 private:
  Metrics metrics_;
  Job job_;
};

std::array<bool, 2> both_right(int /*condition*/) { return {true, true}; }

// With the early looks of a real run.
Outcome simulate(const Pair& pair, int images, double tolerance, Random& random) {
  Checking check(tolerance);
  for (int i = 0, look = 249; i < images; ++i) {
    const double shared = random.unit();
    check.add(i % 3, [&](int /*condition*/) {
      const double draw = pair.together ? shared : random.unit();
      return std::array{draw >= pair.loses, draw <= 1 - pair.gains};
    });
    if (i != look) continue;
    look *= 2;
    if (const Verdict early = check.verdict(Stop::kUnfinished); early.settled) return early.outcome;
  }
  return check.verdict().outcome;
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

TEST(Judge, SeldomPassesAModelThatIsJustPastTheTolerance) {
  for (const Pair pair :
       {Pair{0.0101, 0, true}, Pair{0.0101, 0, false}, Pair{0.0401, 0.03, true}}) {
    int passed = 0;
    for (const int images : {100, 400, 1000}) passed += count_outcomes(pair, images, 0.01, passes);
    EXPECT_LE(passed, 0.05 * 3 * kTrials);
  }
}

TEST(Judge, SeldomCallsAnEqualModelWorseEvenWithNoTolerance) {
  for (const bool together : {true, false}) {
    EXPECT_LE(count_outcomes({0.05, 0.05, together}, 600, 0, is_worse), 0.05 * kTrials);
  }
}

TEST(Judge, SettlesPlainCases) {
  EXPECT_EQ(count_outcomes({0.15, 0.01, false}, 500, 0.01, is_worse), kTrials);
  EXPECT_EQ(count_outcomes({0, 0, false}, 400, 0.01, passes), kTrials);
}

TEST(Judge, SaysHowManyMoreImagesWouldSettleIt) {
  Checking check(0.01);
  const auto add = [&](uint64_t images) {
    while (images-- > 0) check.add(0, both_right);
    return check.verdict();
  };
  const Verdict first = add(100);
  ASSERT_EQ(first.outcome, Outcome::kInconclusive);
  EXPECT_LT(first.more_images, 400U);
  EXPECT_EQ(add(first.more_images.value()).outcome, Outcome::kNoWorse);
}

TEST(Judge, AnInterruptedCheckDoesNotPass) {
  Checking check(0.05);
  for (int i = 0; i < 200; ++i) check.add(0, both_right);
  EXPECT_EQ(check.verdict().outcome, Outcome::kNoWorse);
  EXPECT_EQ(check.verdict(Stop::kInterrupted).outcome, Outcome::kInconclusive);
}

TEST(Judge, EvenAPlainLossIsNotSettledBeforeAThousandInputs) {
  Checking check(0.01);
  for (int i = 0; i < 250; ++i) {
    if (i == 249) {
      const Verdict early = check.verdict(Stop::kUnfinished);
      EXPECT_EQ(std::pair(early.outcome, early.settled), std::pair(Outcome::kWorse, false));
    }
    check.add(0, [](int /*condition*/) { return std::array{false, true}; });
  }
  EXPECT_TRUE(check.verdict(Stop::kUnfinished).settled);
}

TEST(Judge, ARareClassThatIsLostStandsOutWhereTheModelsOtherwiseAgree) {
  for (const bool lost : {true, false}) {
    Checking check(0.03);
    for (int i = 0; i < 900; ++i)
      check.add(i < 4 ? 1 : 0,
                [&](int /*condition*/) { return std::array{i >= 4 || !lost, true}; });
    const Verdict verdict = check.verdict();
    EXPECT_EQ(verdict.outcome, lost ? Outcome::kInconclusive : Outcome::kNoWorse);
    EXPECT_EQ(verdict.not_judged.at(0).names, std::vector<std::string>{"1"});
  }
}

TEST(Judge, APassIsNotSettledWhileAClassMayYetProveLost) {
  Checking check(0.03);
  const auto settled_with = [&](int images, int32_t label) {
    while (images-- > 0) check.add(label, both_right);
    return check.verdict(Stop::kUnfinished).settled;
  };
  EXPECT_TRUE(settled_with(400, 0));
  EXPECT_FALSE(settled_with(10, 1));
  EXPECT_TRUE(settled_with(100, 1));
}

TEST(Judge, AMeanOverClassesIsWorseWhereOneClassIsLostUnderOneCondition) {
  Checking check(0.1, "multilabel");
  for (int i = 0; i < 400; ++i)
    check.add(i % 20,
              [i](int condition) { return std::array{i % 20 != 7 || condition != 1, true}; });
  const Verdict verdict = check.verdict();
  EXPECT_EQ(verdict.outcome, Outcome::kWorse);
  EXPECT_TRUE(passes(verdict.main().overall.outcome));
  ASSERT_EQ(verdict.main().worse_pairs.size(), 1U);
  const ClassUnderCondition& pair = verdict.main().worse_pairs[0];
  EXPECT_EQ(std::pair(pair.label, pair.slice.condition),
            std::pair(7, int{find_condition("rain")->id}));
}

}  // namespace
}  // namespace nnfuzz
