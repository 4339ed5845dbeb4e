#include "task/detect/detect.h"

#include "task/detect/average_precision.h"
#include "task/detect/box_readings.h"
#include "task/detect/box_review.h"
#include "task/reported_metrics.h"

namespace nnfuzz {
namespace {

// As multiples of the threshold's odds. At 0.25 these are scores of 0.5, 0.4, 0.14 and 0.08.
constexpr float kSure = 3;
constexpr float kPlain = 2;
constexpr float kGone = 0.5F;
constexpr float kFaint = 0.25F;
// A carried box is only about right, so this share of the IoU threshold is enough to keep it.
constexpr float kLenience = 0.7F;
constexpr size_t kMostReported = 1000;

bool is_large_enough(const Box& box, Shape shape) {
  const auto side = static_cast<float>(std::max(shape.height, shape.width));
  return std::sqrt(box.area()) >= side / 20 && std::min(box.width(), box.height()) >= side / 40;
}

// The highest score among the candidates that pass; zero if none does.
template <typename Test>
Object surest(const Annotation& output, Test test) {
  Object best{.score = 0};
  for (const Object& one : output.boxes) {
    if (one.score > best.score && test(one)) best = one;
  }
  return best;
}

// What is left of a score that the decoder did not keep.
float with_floor(float score, float gone) { return std::max(score, gone / 16); }

float overlap_with(const Target& target, const Object& candidate) {
  return std::max(iou(candidate.box, target.box), iou(candidate.box, target.seen));
}

}  // namespace

MetricList Detection::metrics() const {
  const auto in_use = [threshold = score_threshold()](const MatchStats& matches) {
    return reported_boxes(matches, threshold);
  };
  return {std::make_shared<AveragePrecision>(
              MatchStats::kThresholds,
              MetricInfo{.key = "map", .title = "mAP", .class_key = "ap", .shown = true}),
          Detection::repair_metric(), precision(in_use), recall(in_use), specificity(in_use)};
}

Review Detection::review(const Annotation& truth, Output output) const {
  return review_by({}, truth, output.annotation());
}

Review Detection::review_by(const Likeness& likeness, const Annotation& truth,
                            const Annotation& output) const {
  const std::vector<Object> all =
      suppress(output.boxes, std::min(kLeastThreshold, score_threshold()), output.most_overlap,
               kMostReported);
  Review review =
      review_boxes(truth, clipped(all, truth.frame), score_threshold(), sure_score(), likeness);
  review.repairs = repair_boxes(truth, ranked_boxes(output, truth.frame), likeness);
  return review;
}

std::shared_ptr<Metric> Detection::repair_metric() const {
  return std::make_shared<AveragePrecision>(
      1, MetricInfo{.key = "map50", .title = "mAP50", .judged = false});
}

// A sweep measures small and doubtful objects too, which a search leaves alone.
bool Detection::is_lost(const Seed& seed) const {
  return !seed.used && (seed.matches.empty() ||
                        std::ranges::all_of(seed.matches[trusted()].counts,
                                            [](const auto& count) { return count.found == 0; }));
}

float Detection::at_odds(float factor) const {
  return factor * score_threshold() / (factor * score_threshold() + 1 - score_threshold());
}

Annotation Detection::reported(const Annotation& output, bool faint) const {
  return {.boxes = suppress(output.boxes, faint ? at_odds(kFaint) : score_threshold(),
                            output.most_overlap, kMostReported)};
}

float Detection::sure_score() const {
  return at_odds(failure() == Failure::kDisagreement ? kPlain : kSure);
}

// A check holds the new model to all that the baseline reports, and to no more.
void Detection::make_pseudo_labels(Annotation& output) const {
  if (failure() == Failure::kRegression) {
    std::erase_if(output.boxes, [&](const Object& one) { return one.score < score_threshold(); });
  } else {
    for (Object& one : output.boxes) one.minor = one.score < sure_score();
  }
}

bool Detection::may_be(const Object& candidate, const Target& target) const {
  return candidate.label == target.label &&
         (!candidate.minor || failure() == Failure::kWrongLabel) &&
         overlap_with(target, candidate) >= kLenience * iou_threshold();
}

std::vector<Target> Detection::targets(const Annotation& truth, const Annotation& output) const {
  std::vector<Target> all;
  std::vector<bool> taken(truth.boxes.size());
  for (const Object& one : suppress(output.boxes, sure_score(), output.most_overlap)) {
    std::optional<size_t> match;
    float most = iou_threshold();
    for (size_t i = 0; i < truth.boxes.size(); ++i) {
      const Object& label = truth.boxes[i];
      if (taken[i] || label.minor || label.label != one.label || iou(label.box, one.box) < most)
        continue;
      most = iou(label.box, one.box);
      match = i;
    }
    if (!match) continue;
    taken[*match] = true;
    const Box box = truth.boxes[*match].box;
    all.push_back({one.label, box, one.box, one.score, size_class(box.area() * truth.pixel_area)});
  }
  return all;
}

std::optional<Target> Detection::follow(const Target& target, const WarpedTruth& warped) const {
  Target moved = target;
  moved.box = warped.motion.carry(target.box);
  moved.seen = warped.motion.carry(target.seen);
  const Shape shape = warped.motion.shape();
  // A turn enlarges a box, though not its object.
  const bool counts = is_large_enough(target.box, shape) && is_large_enough(moved.box, shape) &&
                      warped.motion.still_shown(target.box) >= kLeastShown;
  return counts ? std::optional(moved) : std::nullopt;
}

TargetResult Detection::read(const Target& target, const WarpedTruth& warped,
                             const Annotation& output) const {
  if (target.absent) return read_phantom(target, output);
  const float score = surest(output, [&](const Object& one) { return may_be(one, target); }).score;
  const float signed_score =
      (log_odds(with_floor(score, at_odds(kGone))) - log_odds(score_threshold())) /
      -std::log(kGone);
  if (signed_score >= 0) return {signed_score, target.label, score};

  // Another class counts as its answer unless it is that of something else in the same place.
  const Object rival = surest(output, [&](const Object& one) {
    const auto is_it = [&](const Object& truth) {
      return truth.label == one.label && iou(truth.box, one.box) >= kLenience * iou_threshold();
    };
    return !one.minor && one.score >= score_threshold() &&
           overlap_with(target, one) >= iou_threshold() &&
           std::ranges::none_of(warped.truth.boxes, is_it);
  });
  if (rival.score == 0) return {signed_score, std::nullopt, score};
  return {signed_score, rival.label, rival.score, FindingKind::kMisclassified};
}

TargetResult Detection::read_phantom(const Target& target, const Annotation& output) const {
  const float score =
      surest(output, [&](const Object& one) {
        return one.label == target.label && iou(one.box, target.box) >= kLenience * iou_threshold();
      }).score;
  const float beyond = log_odds(with_floor(score, at_odds(kGone))) - log_odds(at_odds(kGone));
  return {1 - 2 * beyond / std::log(kSure / kGone),
          score >= score_threshold() ? std::optional(target.label) : std::nullopt, score,
          FindingKind::kPhantom};
}

// Labels miss some objects, so what a model saw even faintly in the seed may well be there.
bool Detection::is_explained(const Object& candidate, const WarpedTruth& warped) const {
  const auto explains = [&](int32_t label, const Box& box) {
    if (label != candidate.label) return iou(candidate.box, box) >= kLenience * iou_threshold();
    return std::max(candidate.box.share_in(box), box.share_in(candidate.box)) > 0.3F;
  };
  if (std::ranges::any_of(warped.truth.boxes,
                          [&](const Object& one) { return explains(one.label, one.box); }))
    return true;
  const auto saw_it = [&](const Annotation& output) {
    return std::ranges::any_of(output.boxes, [&](const Object& one) {
      return explains(one.label, warped.motion.carry(one.box));
    });
  };
  // Where models are compared, one cannot vouch for its own false box.
  return failure() == Failure::kWrongLabel   ? std::ranges::any_of(warped.seed->outputs, saw_it)
         : failure() == Failure::kRegression ? saw_it(warped.seed->outputs.at(trusted()))
                                             : std::ranges::all_of(warped.seed->outputs, saw_it);
}

std::optional<Target> Detection::phantom(const WarpedTruth& warped, const Annotation& output,
                                         std::optional<int32_t> label) const {
  const Object best = surest(output, [&](const Object& one) {
    return !one.minor && one.score >= at_odds(kFaint) && one.label == label.value_or(one.label) &&
           is_large_enough(one.box, warped.motion.shape()) && !is_explained(one, warped) &&
           warped.motion.drawn_from(one.box, warped.seed->truth.annotation.frame) >= kLeastShown;
  });
  if (best.score == 0) return std::nullopt;
  const Box box = best.box.within(Box::whole(warped.motion.shape()));
  return Target{.label = best.label,
                .box = box,
                .size = size_class(box.area() * warped.truth.pixel_area),
                .absent = true};
}

MatchStats Detection::match(const Annotation& truth, const Annotation& output) const {
  MatchStats matches = match_boxes(truth, ranked_boxes(output, truth.frame), score_threshold());
  add_reported(truth, clipped(Detection::reported(output, false).boxes, truth.frame), matches);
  return matches;
}

namespace tasks {
TaskInfo detect() {
  return {"detect",
          {.boxes = true},
          target_words("a detector", "object",
                       "Green boxes are the model's, and any blue ones the other model's. The "
                       "object is amber in the seed and red in the finding, which is valid if a "
                       "person would still see what is there."),
          find_box_head,
          make_as<Detection>,
          0.25,
          box_head_names()};
}
}  // namespace tasks

}  // namespace nnfuzz
