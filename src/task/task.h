// A task says when a model's output is wrong, and how good its outputs are. Pure: it runs no model.
// Each task has a folder here and a row in table.cpp, and code elsewhere goes by that row.
#pragma once

#include <memory>

#include "base/json.h"
#include "record/run_kind.h"
#include "task/head.h"
#include "task/metric.h"
#include "task/review.h"

namespace nnfuzz {

// An image to test: a seed as a recipe changed it, or a generated one.
struct TestCase {
  int32_t label = 0;  // Seed::label, or the class that was asked for
  const Seed* seed = nullptr;
  const Recipe* recipe = nullptr;
  // One flag for each target, and a last one for phantoms: whether it has failed before. A target
  // that has not is reported first.
  std::span<const uint8_t> broken;
  const Mistake* same = nullptr;  // test only the object of this
  bool brief = false;             // a passing image's confidences are not needed
  bool match = false;             // also compute the MatchStats that metrics need
};

// All that a search learns of an image.
struct TestResult {
  std::optional<FindingKind> failure;
  bool passes = false;  // every model has it right
  // How far the image is from failing; negative once it fails. Margin search lowers it.
  float margin = 0;
};

struct Examination {
  Predictions predictions;  // of the whole image
  TestResult result;
  bool doubtful = false;             // taps or the batch's size may have made a model err
  bool too_close = false;            // another batch or CPU could change the main model's answer
  std::optional<float> open_margin;  // of the targets that have not broken, if there are any
  std::optional<Mistake> mistake;    // of a failure
  std::vector<MatchStats> matches;
};

// In float32, taps and batch size move a margin by a thousandth of this.
constexpr float kDoubtfulMargin = 0.01F;

struct TaskSettings {
  Failure failure = Failure::kWrongLabel;
  float score_threshold = 0.5;
  float iou_threshold = 0.5;
  float min_similarity = kUsualSimilarity;
  bool partly_labelled = false;  // of a check
};

using MetricList = std::vector<std::shared_ptr<Metric>>;

class Task {
 public:
  explicit Task(const TaskSettings& settings) : settings_(settings) {}
  virtual ~Task() = default;

  // Fills in a seed from the outputs for its clean image, and returns the test of that image.
  Examination survey(Seed& seed, ModelOutputs outputs, bool match = false) const {
    seed.used = prepare(seed, outputs);
    const Recipe none;
    Examination clean =
        test({.label = seed.label(), .seed = &seed, .recipe = &none, .match = match}, outputs);
    seed.predictions = clean.predictions;
    seed.matches = std::move(clean.matches);
    return clean;
  }
  virtual Examination test(const TestCase& image, ModelOutputs outputs) const = 0;
  // Whether one more model gives `answer`, a Prediction::code, for what the finding is about.
  virtual bool gives(int32_t answer, const Seed* seed, const Finding& finding,
                     Output output) const = 0;
  // With nothing added yet. Reports lead with the first.
  virtual MetricList metrics() const = 0;
  virtual Review review(const Annotation& truth, Output output) const = 0;
  // Completes the reviews of all the images, where one depends on the others.
  virtual void review_together(std::span<Review* const> /*reviews*/) const {}
  // Measures what the repairs of a review gain; null if it has none.
  virtual std::shared_ptr<Metric> repair_metric() const { return nullptr; }

  // Whether the image has nothing to find, so that no model gets it wrong.
  virtual bool is_blank(const GroundTruth& /*truth*/) const { return false; }
  // Whether the trusted model has the clean image wrong. Many such suggest a wrong set-up.
  virtual bool is_lost(const Seed& seed) const { return !seed.used; }
  // The things in a seed that a search can try to break.
  virtual size_t breakable(const Seed& seed) const { return seed.used ? 1 : 0; }
  virtual std::vector<FindingKind> finding_kinds() const {
    return {FindingKind::kMisclassified, FindingKind::kNonFinite, FindingKind::kDisagreement};
  }
  // Adds any keys of its own to what `inspect` has measured.
  virtual void extend_inspection(const Head& /*head*/, Json& /*json*/) const {}

 protected:
  // Gives the seed any pseudo-labels, targets and outputs. Returns whether the trusted model has
  // anything in it right.
  virtual bool prepare(Seed& seed, ModelOutputs outputs) const = 0;

  Failure failure() const { return settings_.failure; }
  float score_threshold() const { return settings_.score_threshold; }
  float iou_threshold() const { return settings_.iou_threshold; }
  float min_similarity() const { return settings_.min_similarity; }
  bool is_partly_labelled() const { return settings_.partly_labelled; }
  // The model whose clean outputs decide what counts: a check's baseline, or else the main one.
  size_t trusted() const { return failure() == Failure::kRegression ? 1 : 0; }
  // How many models, from the first, may be at fault.
  size_t tested(ModelOutputs outputs) const {
    return failure() == Failure::kDisagreement ? outputs.size() : 1;
  }
  // Without labels, a sweep holds each model to its own clean output; a check, to the baseline's.
  bool holds_each_to_its_own(const Seed& seed) const {
    return !seed.truth.labelled && trusted() == 0;
  }

 private:
  TaskSettings settings_;
};

}  // namespace nnfuzz
