#include <deque>

#include "base/testing.h"
#include "task/table.h"

namespace nnfuzz {
namespace {

constexpr Shape kFrame{200, 200, 3};
constexpr Box kCat{20, 20, 80, 80};
constexpr Box kElsewhere{120, 120, 180, 180};

// Each model's output for one image.
class Outputs {
 public:
  Outputs(std::initializer_list<std::vector<float>> logits) {
    for (const std::vector<float>& own : logits) {
      const auto top = static_cast<int32_t>(std::ranges::max_element(own) - own.begin());
      add({.width = own.size(),
           .predicted = {std::isnan(own[0]) ? kNotFinite : top},
           .all_scores = own});
    }
  }
  Outputs(std::initializer_list<Annotation> annotations) {
    for (const Annotation& own : annotations)
      add({.shape = kFrame, .predicted = {0}, .annotations = {own}});
  }
  operator ModelOutputs() const { return {pointers_, 0}; }

 private:
  void add(PredictionBatch batch) { pointers_.push_back(&batches_.emplace_back(std::move(batch))); }

  std::deque<PredictionBatch> batches_;
  std::vector<const PredictionBatch*> pointers_;
};

using Logits = std::vector<float>;

TestResult classified(const Outputs& outputs, Failure failure = Failure::kWrongLabel) {
  return make_task({.task = "classify"}, failure)->test({.label = 1}, outputs).result;
}

// Of a mutant whose seed has these labels, and got these outputs.
Examination examined(const char* name, Annotation labels, const Outputs& clean,
                     const Outputs& changed, Failure failure = Failure::kWrongLabel,
                     const Recipe& recipe = {}) {
  const auto task = make_task(
      {.task = name, .score_threshold = task_of({.task = name}).score_threshold}, failure);
  labels.frame = Box::whole(kFrame);
  Seed seed{.truth = {labels}};
  task->survey(seed, clean);
  return task->test({.seed = &seed, .recipe = &recipe}, changed);
}

std::optional<FindingKind> detected(const std::vector<Object>& found,
                                    const std::vector<Object>& clean = {{kCat, 0, 0.9F}}) {
  return examined("detect", {.boxes = {{kCat, 0}}}, {Annotation{.boxes = clean}},
                  {Annotation{.boxes = found}})
      .result.failure;
}

// Class 1 in the first so many rows.
Annotation striped(int rows) {
  Annotation annotation{.mask = std::vector<uint8_t>(200 * 200)};
  std::fill_n(annotation.mask.begin(), rows * 200, 1);
  return annotation;
}

TEST(Classification, PutsNonFiniteScoresFirstAndLeavesCloseCallsOpen) {
  EXPECT_TRUE(classified({Logits{0, 2}}).passes);
  EXPECT_EQ(classified({Logits{0, 2}}).margin, 2);
  EXPECT_EQ(classified({Logits{2, 0}}).failure, FindingKind::kMisclassified);
  EXPECT_EQ(classified({Logits{NAN, 0}}).failure, FindingKind::kNonFinite);
  EXPECT_FALSE(classified({Logits{1e-6F, 0}}).failure);
  EXPECT_FALSE(classified({Logits{1e-6F, 0}}).passes);
}

TEST(Classification, WithASecondModelOnlyDisagreementFails) {
  const auto two = [](const Logits& main, const Logits& other) {
    return classified({main, other}, Failure::kDisagreement);
  };
  EXPECT_FALSE(two({2, 0}, {2, 0}).failure);
  EXPECT_FALSE(two({2, 0}, {2, 0}).passes);
  EXPECT_EQ(two({0, 2}, {1, 0}).failure, FindingKind::kDisagreement);
  EXPECT_LT(two({0, 2}, {1, 0}).margin, two({0, 2}, {0.1F, 0}).margin);
}

TEST(Classification, ARegressionIsWhatOnlyTheBaselineGetsRight) {
  EXPECT_TRUE(classified({Logits{2, 0}, Logits{0, 2}}, Failure::kRegression).failure);
  EXPECT_FALSE(classified({Logits{2, 0}, Logits{2, 0}}, Failure::kRegression).failure);
}

TEST(Classification, WithoutLabelsTheTrustedModelsAnswerStandsIn) {
  for (const auto [failure, label] :
       {std::pair(Failure::kWrongLabel, 0), {Failure::kRegression, 1}}) {
    Seed seed{.truth = {.labelled = false}};
    make_task({.task = "classify"}, failure)->survey(seed, Outputs{Logits{2, 0}, Logits{0, 2}});
    EXPECT_EQ(std::pair(seed.label(), seed.used), std::pair(label, true));
  }
}

TEST(Detection, AScoreThatWobblesAcrossTheThresholdIsNoFinding) {
  EXPECT_EQ(detected({{kCat, 0, 0.2F}}), std::nullopt);
  EXPECT_EQ(detected({}, {{kCat, 0, 0.4F}}), std::nullopt);
  EXPECT_EQ(detected({{kCat, 0, 0.1F}}), FindingKind::kMissed);
  EXPECT_EQ(detected({{kCat, 1, 0.6F}}), FindingKind::kMisclassified);
}

TEST(Detection, APhantomIsSureAndNew) {
  const Object cat{kCat, 0, 0.9F};
  EXPECT_EQ(detected({cat, {kElsewhere, 1, 0.6F}}), FindingKind::kPhantom);
  EXPECT_EQ(detected({cat, {kElsewhere, 1, 0.4F}}), std::nullopt);
  EXPECT_EQ(detected({cat, {kElsewhere, 1, 0.6F}}, {cat, {kElsewhere, 1, 0.1F}}), std::nullopt);
  EXPECT_EQ(detected({cat, {{30, 30, 55, 55}, 0, 0.6F}}), std::nullopt);
}

TEST(Detection, AnObjectThatAWarpTakesOutOfTheFrameIsNotMissed) {
  const Transform* shift = find_transform("translation");
  const Annotation cat{.boxes = {{{0, 80, 40, 120}, 0, 0.9F}}};
  int missed = 0;
  for (const int way : {-1, 1}) {
    Recipe recipe;
    recipe.add({shift, static_cast<int16_t>(way * shift->scale.limits.high / 2)});
    missed +=
        examined("detect", cat, {cat}, {Annotation{}}, Failure::kWrongLabel, recipe).result.failure
            ? 1
            : 0;
  }
  EXPECT_EQ(missed, 1);
}

TEST(Segmentation, ARegionFailsByShrinkingOrBySpreading) {
  const auto changed_to = [](int rows) {
    return examined("segment", striped(50), {striped(50)}, {striped(rows)});
  };
  EXPECT_TRUE(changed_to(47).result.passes);
  EXPECT_EQ(changed_to(20).mistake.value().predictions.main().status, Status::kNothing);
  EXPECT_EQ(changed_to(120).mistake.value().predictions.main().status, Status::kSpread);
}

TEST(MultiLabel, ALostTagIsMissedAndANewOneIsAPhantom) {
  const auto tags = [](float first, float second) {
    return Annotation{.tags = {{{}, 0, first}, {{}, 1, second}}};
  };
  const auto changed_to = [&](float first, float second) {
    return examined("multilabel", {.tags = {{}}}, {tags(0.9F, 0.1F)}, {tags(first, second)})
        .result.failure;
  };
  EXPECT_EQ(changed_to(0.48F, 0.52F), std::nullopt);
  EXPECT_EQ(changed_to(0.3F, 0.1F), FindingKind::kMissed);
  EXPECT_EQ(changed_to(0.9F, 0.7F), FindingKind::kPhantom);
}

TEST(Table, RefusesATaskOfALaterRelease) {
  EXPECT_TRUE(refuses([] { task_of({.task = "depth"}); }, "upgrade nnfuzz"));
}

}  // namespace
}  // namespace nnfuzz
