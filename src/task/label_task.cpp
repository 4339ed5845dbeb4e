#include "task/label_task.h"

#include <cmath>

#include "task/mixed_accuracy.h"

namespace nnfuzz {
namespace {

// A wrong label by a smaller margin could go either way with another batch size or CPU, so it is
// no finding. An exact tie is no accident of rounding: quantized models give them, and repeatably.
bool is_too_close_to_call(float margin) { return margin != 0 && std::fabs(margin) < 1e-4F; }

TestResult decide_disagreement(const Predictions& predictions, int32_t label) {
  // Any disagreement counts as nearer than an agreement with a gap of zero, as int8 models give.
  constexpr float kBonus = 1e-6F;
  const Prediction& main = predictions.main();
  TestResult result{.margin = INFINITY};
  for (const Prediction& other : predictions.others()) {
    // This falls toward a decision boundary, and goes on falling as a disagreement grows confident.
    const float gap = std::min(main.gap, other.gap);
    const bool agree = other.code() == main.code();
    if (!agree) result.failure = FindingKind::kDisagreement;
    result.margin = std::min(result.margin, agree ? gap : -gap - kBonus);
  }
  result.passes = !result.failure && main.code() == label;
  return result;
}

}  // namespace

bool LabelTask::prepare(Seed& seed, ModelOutputs outputs) const {
  const int32_t label = outputs[trusted()].label();
  // A baseline may give a background class that the run lacks.
  const bool known = label >= 0 && label < outputs[0].batch->classes;
  if (!seed.truth.labelled) seed.truth.annotation.label = known ? label : 0;
  return label == seed.label();
}

TestResult LabelTask::decide(const Predictions& predictions, int32_t label, Output main) const {
  if (failure() == Failure::kRegression && predictions.others()[0].code() != label) return {};
  const bool compared = failure() == Failure::kDisagreement;
  if (!std::ranges::all_of(predictions.each().first(compared ? predictions.count : 1),
                           &Prediction::finite))
    return {FindingKind::kNonFinite, false, -INFINITY};
  if (compared) return decide_disagreement(predictions, label);
  if (main.label() == label) return {std::nullopt, true, predictions.main().gap};
  TestResult result{.margin = margin(main, label)};
  if (!is_too_close_to_call(result.margin)) result.failure = FindingKind::kMisclassified;
  return result;
}

Examination LabelTask::test(const TestCase& image, ModelOutputs outputs) const {
  Examination seen;
  seen.predictions.count = outputs.size();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Output own = outputs[i];
    seen.predictions.all[i] =
        own.finite() ? Prediction{own.label(), 0, std::max(margin(own, own.label()), 0.0F)}
                     : Prediction{.status = Status::kNonFinite};
  }
  seen.result = decide(seen.predictions, image.label, outputs[0]);
  for (size_t i = 0; i < outputs.size() && !(image.brief && seen.result.passes); ++i) {
    if (outputs[i].finite()) seen.predictions.all[i].confidence = confidence(outputs[i]);
  }
  if (!seen.result.failure) return seen;
  seen.too_close = is_too_close_to_call(seen.predictions.main().gap);
  seen.doubtful = seen.result.failure != FindingKind::kMisclassified ||
                  seen.predictions.main().gap < kDoubtfulMargin;
  // A change is not to blame for an image that the model gets wrong anyway.
  if (failure() == Failure::kWrongLabel && image.seed != nullptr && !image.seed->used) {
    seen.result.failure.reset();
  } else {
    seen.mistake = {*seen.result.failure, image.label, seen.predictions};
  }
  return seen;
}

bool LabelTask::gives(int32_t answer, const Seed* /*seed*/, const Finding& /*finding*/,
                      Output output) const {
  return output.finite() && output.label() == answer;
}

Review LabelTask::review(const Annotation& truth, Output output) const {
  const int32_t label = truth.label.value_or(0);
  if (!output.finite()) return {{{label, kNotFinite, ErrorType::kNonFinite}}};
  const float score = confidence(output);
  if (output.label() == label) return {{{label, label, std::nullopt, score, 1}}};
  return {{{label, output.label(), ErrorType::kClass, score}},
          {{label, output.label(), belief(output, label), score}}};
}

MetricList LabelTask::metrics() const {
  if (is_partly_labelled()) return {std::make_shared<MixedAccuracy>()};
  return {std::make_shared<MeanMetric>(
      MetricInfo{"accuracy", "accuracy", "accuracy"}, [this](const Measured& input, size_t model) {
        const Seed& image = input.image;
        const Prediction& own = input.predictions.all[model];
        return own.finite() &&
               own.code() == (holds_each_to_its_own(image) ? image.predictions.all[model].code()
                                                           : image.label());
      })};
}

}  // namespace nnfuzz
