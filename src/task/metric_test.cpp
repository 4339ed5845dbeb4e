#include "base/random.h"
#include "base/testing.h"
#include "task/detect/average_precision.h"
#include "task/detect/box_matching.h"
#include "task/table.h"

namespace nnfuzz {
namespace {

// With its task, which it may refer to.
struct MainMetric {
  explicit MainMetric(const char* name)
      : task(make_task({.task = name})), metric(std::move(task->metrics()[0])) {}

  void update(uint32_t row, const std::vector<MatchStats>& matches, Slice cell = kCleanImages,
              const Predictions& predictions = {}) const {
    metric->update({{.row = row}, cell, predictions, matches, 2});
  }

  std::unique_ptr<Task> task;
  std::shared_ptr<Metric> metric;
};

MatchStats one_label(bool found) {
  return {.counts = {{.truths = 1, .found = found, .predicted = found}}};
}

// Precision is 1 up to a recall of a half, which is 51 of COCO's 101 levels, and 2/3 past it.
TEST(Metrics, AveragePrecisionIsCocos) {
  const Box first{0, 0, 10, 10};
  const Box second{20, 20, 30, 30};
  const MainMetric map("detect");
  map.update(
      0, {match_boxes({.boxes = {{first}, {second}}},
                      {{first, 0, 0.9F}, {{50, 50, 60, 60}, 0, 0.8F}, {second, 0, 0.7F}}, 0.5)});
  EXPECT_NEAR(map.metric->value(0, kCleanImages).all.value(), (51 + 50 * 2.0 / 3) / 101, 1e-12);
}

TEST(Metrics, PrecisionAndRecallCountWhatAUserGets) {
  const Box first{0, 0, 10, 10};
  const Box second{20, 20, 30, 30};
  const Annotation truth{.boxes = {{first}, {second}, {{40, 40, 50, 50}}}};
  // A right box, its double, a false box, and a right one under the threshold.
  const std::vector<Object> boxes{
      {first, 0, 0.9F}, {{0, 0, 10, 16}, 0, 0.8F}, {{70, 70, 80, 80}, 0, 0.6F}, {second, 0, 0.2F}};
  for (const float overlap : {0.5F, INFINITY}) {
    MatchStats matches = match_boxes(truth, boxes, 0.25);
    add_reported(truth, suppress(boxes, 0.25, overlap), matches);
    std::map<std::string, double> figures;
    for (const auto& metric : make_task({.task = "detect", .score_threshold = 0.25})->metrics()) {
      metric->update({{}, kCleanImages, {}, std::array{matches}});
      figures[metric->info().key] = metric->value(0, kCleanImages).all.value();
    }
    EXPECT_DOUBLE_EQ(figures["precision"], std::isinf(overlap) ? 1.0 / 3 : 0.5);
    EXPECT_DOUBLE_EQ(figures["recall"], 1.0 / 3);
  }
}

TEST(Metrics, OfCopiesOnlyTheFirstRowCountsInAnyOrder) {
  for (const auto rows : {std::array{0U, 1U, 2U}, {2U, 1U, 0U}}) {
    const MainMetric accuracy("classify");
    for (const uint32_t row : rows) {
      accuracy.metric->update({{.row = row, .checksum = row / 2},
                               kCleanImages,
                               {{Prediction{row == 0 ? 1 : 0}}},
                               {},
                               2,
                               true});
    }
    const Statistic figure = accuracy.metric->value(0, kCleanImages).all;
    EXPECT_EQ(std::pair(figure.value(), figure.images()), std::pair(0.5, uint64_t{2}));
  }
}

TEST(Metrics, MeanIouIsOverTheLabelledClasses) {
  const MainMetric iou("segment");
  iou.update(0, {{.counts = {{0, 0, 60, 50, 70}, {1, 0, 40, 20, 20}, {2, 0, 0, 0, 10}}}});
  EXPECT_NEAR(iou.metric->value(0, kCleanImages).all.value(), (50.0 / 80 + 20.0 / 40) / 2, 1e-12);
}

// Each image has the label, and the model gives it 7 times in 10, so F1 is 2 * 0.7 / 1.7.
TEST(Metrics, IntervalsOfF1HoldTheTruthAbout95TimesIn100) {
  Random random(1);
  int held = 0;
  double widths = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const MainMetric f1("multilabel");
    for (uint32_t row = 0; row < 100; ++row) f1.update(row, {one_label(random.chance(0.7))});
    const Estimate figure = f1.metric->value(0, kCleanImages).all.estimate();
    held += figure.low <= 1.4 / 1.7 && 1.4 / 1.7 <= figure.high ? 1 : 0;
    widths += figure.high - figure.low;
  }
  EXPECT_GE(held, 92);
  EXPECT_LT(widths / 100, 0.17);
}

TEST(Metrics, TheOrderOfTheInputsChangesNoFigure) {
  std::vector<std::pair<uint32_t, Slice>> inputs;
  for (uint32_t row = 0; row < 40; ++row) {
    for (const Slice cell : {kCleanImages, Slice{32, 100}, Slice{33, 100}})
      inputs.emplace_back(3 * row, cell);
  }
  Random random(2);
  for (const char* name : {"classify", "multilabel"}) {
    std::set<std::array<double, 4>> figures;
    for (int turn = 0; turn < 3; ++turn) {
      random.shuffle(inputs);
      const MainMetric main(name);
      for (const auto& [row, cell] : inputs) {
        Random own(split_key(row, cell.condition));
        const std::array right{own.chance(0.6), own.chance(0.8)};
        main.update(row, {one_label(right[0]), one_label(right[1])}, cell,
                    {{Prediction{!right[0]}, Prediction{!right[1]}}, 2});
      }
      const Estimate change = main.metric->change(kAllConditions).all.estimate();
      EXPECT_LT(change.value, 0);
      figures.insert(
          {change.value, change.low, change.high, main.metric->value(0, {33}).all.estimate().low});
    }
    EXPECT_EQ(figures.size(), 1U) << name;
  }
}

TEST(Metrics, ACleanSliceHasOnlyTheImagesOfItsCell) {
  const MainMetric accuracy("classify");
  accuracy.update(0, {}, kCleanImages, {{Prediction{1}}});
  accuracy.update(1, {});
  accuracy.update(1, {}, {32, 100});
  EXPECT_EQ(accuracy.metric->value(0, kCleanImages).all.value(), 0.5);
  EXPECT_EQ(accuracy.metric->value(0, {32, 100, true}).all.value(), 1);
}

}  // namespace
}  // namespace nnfuzz
