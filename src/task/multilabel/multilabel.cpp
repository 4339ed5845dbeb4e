// Multi-label classification: a set of tags, each with a score of its own. An output has a tag for
// every class, in order.
#include "task/mean_metric.h"
#include "task/pooled_metric.h"
#include "task/reported_metrics.h"
#include "task/score_output.h"
#include "task/target_task.h"

namespace nnfuzz {
namespace {

class TagHead : public AnnotationHead {
 public:
  explicit TagHead(ScoreOutput output) : output_(std::move(output)) {
    tensors = {output_.tensor};
    gives = "independent scores";
    dequantized = true;
  }

  void complete(const Trial& trial, const Graph* /*graph*/, const Signature& /*signature*/,
                const Preprocess& /*preprocess*/) override {
    output_.measure(trial, *this);
    classes = static_cast<int>(fixed_size);
    fields = {{FieldRole::kClasses, {0, 0, classes, classes}}};
    keeps_rows = true;
    const auto [least, most] = std::ranges::minmax(trial.tensors.at(output_.tensor).floats());
    // The trial has a quantized output's integers, which say nothing of a sigmoid's range.
    logits_ = !(output_.independent && output_.kind == ScoreKind::kProbabilities) &&
              (least < 0 || most > 1);
    if (!output_.independent || !may_be_classifier) return;
    cautions.push_back(fmt::format(
        "its {} scores are independent sigmoids, so it is taken for a multi-label model, where a "
        "change of the highest is no error; if each image has one class, give --task classify",
        classes));
  }

  void annotate(std::span<const Values> values, Shape /*image*/,
                Annotation& annotation) const override {
    for (int32_t label = 0; label < classes; ++label)
      annotation.tags.push_back(
          {.label = label, .score = logits_ ? logistic(values[0][label]) : values[0][label]});
  }

 private:
  ScoreOutput output_;
  bool logits_ = false;
};

std::unique_ptr<Head> find_tag_head(const HeadClues& clues) {
  const ScoreOutput output = find_score_output(clues.ends, clues.spec);
  const bool guessed = !clues.asked && clues.stated_task != "multi_label_classification";
  if (guessed) {
    if (!output.independent || clues.spec.one_label) return nullptr;
    const Trial trial = clues.run({output.tensor});
    if (element_count(trial.tensors.at(output.tensor).dims) == trial.batch) return nullptr;
  }
  auto head = std::make_unique<TagHead>(output);
  head->may_be_classifier = guessed;
  return head;
}

class MeanF1 : public PooledMetric {
 public:
  MeanF1() : PooledMetric("f1", "F1", "f1") {}

 private:
  Resampled score(const ClassSample& tags) const override {
    return combined(
        [](double truths, double found, double predicted) {
          return truths > 0 ? 2 * found / (truths + predicted) : NAN;
        },
        tags.truths, tags.found, tags.predicted);
  }
  Bias bias_of_one_image() const override { return {.either_way = 0.5}; }
  bool has_size(int32_t /*label*/) const override { return false; }
};

class MultiLabel : public TargetTask {
 public:
  using TargetTask::TargetTask;

  MetricList metrics() const override {
    return {std::make_shared<MeanF1>(), precision(std::identity()), recall(std::identity()),
            specificity(std::identity()),
            std::make_shared<MeanMetric>(MetricInfo{"accuracy", "all right", "", false},
                                         [](const Measured& input, size_t model) {
                                           return std::ranges::all_of(
                                               input.matches[model].counts,
                                               [](const MatchStats::Count& count) {
                                                 return count.truths == count.predicted;
                                               });
                                         })};
  }

  Review review(const Annotation& truth, Output output) const override {
    Review review;
    std::map<int32_t, float> scores;
    for (const Object& one : truth.tags) {
      if (one.label != kOtherClass) scores[one.label] = 0;
    }
    const std::map<int32_t, float> labelled = scores;
    for (const Object& one : output.annotation().tags) {
      if (one.score >= std::min(kLeastThreshold, score_threshold())) scores[one.label] = one.score;
      if (labelled.contains(one.label)) scores[one.label] = one.score;
    }
    for (const auto [label, score] : scores) {
      const bool present = labelled.contains(label);
      const bool given = score >= score_threshold();
      review.answers.push_back({score, present});
      if (present && given) {
        review.pairings.push_back({label, label, std::nullopt, score, 1});
      } else if (present) {
        review.pairings.push_back({label, kNoThing, ErrorType::kMissed, score});
        if (output.finite()) review.doubts.push_back({label, kNoThing, score, 1 - score});
      } else if (given) {
        review.pairings.push_back({kNoThing, label, ErrorType::kBackground, score});
        review.doubts.push_back({kNoThing, label, 1 - score, score});
      }
    }
    return review;
  }

  // Even a model that is fed wrongly leaves out most of the labels that are absent.
  bool is_lost(const Seed& seed) const override {
    return !seed.used || (breakable(seed) == 0 && !is_blank(seed.truth));
  }

 private:
  // At a threshold of 0.5, scores from 0.45 to 0.55 are neither right nor wrong.
  float signed_score(float score, bool absent) const {
    constexpr float kWobble = 0.2F;  // in log-odds
    return (log_odds(score) - log_odds(score_threshold())) / (absent ? -kWobble : kWobble);
  }

  Annotation reported(const Annotation& output, bool /*faint*/) const override {
    Annotation given = output;
    std::erase_if(given.tags, [&](const Object& one) { return one.score < score_threshold(); });
    return given;
  }

  void make_pseudo_labels(Annotation& output) const override {
    for (Object& one : output.tags) one.score = 1;
  }

  std::vector<Target> targets(const Annotation& truth, const Annotation& output) const override {
    std::vector<Target> all;
    for (const Object& one : output.tags) {
      const bool absent = std::ranges::count(truth.tags, one.label, &Object::label) == 0;
      if (signed_score(one.score, absent) > 1)
        all.push_back({.label = one.label, .clean = one.score, .absent = absent});
    }
    return all;
  }

  // Tags that came with boxes count while one of those shows.
  std::optional<Target> follow(const Target& target, const WarpedTruth& warped) const override {
    const bool shows = std::ranges::any_of(warped.truth.tags, [&](const Object& one) {
      return one.label == target.label &&
             (one.box.area() == 0 || warped.motion.still_shown(one.box) >= kLeastShown);
    });
    return shows || target.absent ? std::optional(target) : std::nullopt;
  }

  TargetResult read(const Target& target, const WarpedTruth& /*warped*/,
                    const Annotation& output) const override {
    const auto tag = std::ranges::lower_bound(output.tags, target.label, {}, &Object::label);
    const float score = tag != output.tags.end() && tag->label == target.label ? tag->score : 0;
    return {signed_score(score, target.absent),
            score >= score_threshold() ? std::optional(target.label) : std::nullopt, score,
            target.absent ? FindingKind::kPhantom : FindingKind::kMissed};
  }

  MatchStats match(const Annotation& truth, const Annotation& output) const override {
    std::map<int32_t, MatchStats::Count> counts;
    for (const Object& one : truth.tags) {
      if (one.label != kOtherClass) counts[one.label].truths = 1;
    }
    for (const Object& one : reported(output, false).tags) counts[one.label].predicted = 1;
    MatchStats stats;
    for (const auto& [label, count] : counts)
      stats.counts.push_back(
          {label, 0, count.truths, count.truths * count.predicted, count.predicted});
    return stats;
  }
};

}  // namespace

namespace tasks {
TaskInfo multilabel() {
  TaskWords words = target_words("a multi-label model", "label",
                                 "Each finding is about one label; percentages are its score.");
  words.as_classifier = "if each image has one class, give --task classify";
  return {"multilabel", {.tags = true}, words, find_tag_head, make_as<MultiLabel>};
}
}  // namespace tasks

}  // namespace nnfuzz
