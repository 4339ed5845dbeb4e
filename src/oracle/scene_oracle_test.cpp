#include "oracle/scene_oracle.h"

#include "base/testing.h"

namespace nnfuzz {
namespace {

constexpr Shape kFrame{200, 200, 3};
constexpr Box kCat{20, 20, 80, 80};
constexpr Box kElsewhere{120, 120, 180, 180};

// Of a mutant whose seed has a cat, class 0, that the model gives `clean`.
std::optional<FindingKind> failure_of(const std::vector<Object>& found,
                                      const std::vector<Object>& clean = {{kCat, 0, 0.9F}}) {
  const auto task = make_task({.task = "detect", .score_threshold = 0.25});
  const Annotation before{clean};
  const Annotation after{found};
  const Scene seed = survey_scene(*task, Failure::kWrongLabel,
                                  {.objects = {{kCat, 0}}, .frame = Box::whole(kFrame)}, true,
                                  std::array{&before}, kFrame);
  const Recipe none;
  return judge_scene(*task, Failure::kWrongLabel, {kHolds, &seed, &none}, std::array{&after},
                     kFrame)
      .verdict.failure;
}

TEST(SceneOracle, AScoreThatWobblesAcrossTheThresholdIsNoFinding) {
  EXPECT_EQ(failure_of({{kCat, 0, 0.2F}}), std::nullopt);
  EXPECT_EQ(failure_of({}, {{kCat, 0, 0.4F}}), std::nullopt);
  EXPECT_EQ(failure_of({{kCat, 0, 0.1F}}), FindingKind::kMissed);
  EXPECT_EQ(failure_of({{kCat, 1, 0.6F}}), FindingKind::kMisclassified);
}

TEST(SceneOracle, APhantomIsSureAndNew) {
  const Object cat{kCat, 0, 0.9F};
  EXPECT_EQ(failure_of({cat, {kElsewhere, 1, 0.6F}}), FindingKind::kPhantom);
  EXPECT_EQ(failure_of({cat, {kElsewhere, 1, 0.4F}}), std::nullopt);
  EXPECT_EQ(failure_of({cat, {kElsewhere, 1, 0.6F}}, {cat, {kElsewhere, 1, 0.1F}}), std::nullopt);
  EXPECT_EQ(failure_of({cat, {{30, 30, 55, 55}, 0, 0.6F}}), std::nullopt);
}

}  // namespace
}  // namespace nnfuzz
