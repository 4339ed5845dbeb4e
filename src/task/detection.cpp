#include "task/detection.h"

#include "task/box_matching.h"

namespace nnfuzz {
namespace {

// As multiples of the threshold's odds. At 0.25 these are scores of 0.5, 0.14 and 0.08.
constexpr float kSure = 3;
constexpr float kGone = 0.5F;
constexpr float kFaint = 0.25F;
// A carried box is only about right, so this share of the IoU threshold is enough to keep it.
constexpr float kLenience = 0.7F;

bool is_large_enough(const Box& box, Shape shape) {
  const auto side = static_cast<float>(std::max(shape.height, shape.width));
  return std::sqrt(box.area()) >= side / 20 && std::min(box.width(), box.height()) >= side / 40;
}

// The highest score among the candidates that pass.
template <typename Test>
Object surest(const Annotation& answer, Test test) {
  Object best{.label = kNothing, .score = 0};
  for (const Object& one : answer.objects) {
    if (one.score > best.score && test(one)) best = one;
  }
  return best;
}

// What is left of a score that the decoder did not keep.
float with_floor(float score, float gone) { return std::max(score, gone / 16); }

}  // namespace

Detection::Detection(float score_threshold, float iou_threshold)
    : threshold_(score_threshold), iou_(iou_threshold) {}

float Detection::at_odds(float factor) const {
  return factor * threshold_ / (factor * threshold_ + 1 - threshold_);
}

Annotation Detection::reported(const Annotation& answer, bool faint) const {
  return {suppress(answer.objects, faint ? at_odds(kFaint) : threshold_, iou_)};
}

Annotation Detection::stand_in(const Annotation& answer) const {
  Annotation truth = answer;
  for (Object& one : truth.objects) one.minor = one.score < at_odds(kSure);
  return truth;
}

std::vector<Target> Detection::targets(const Annotation& truth, const Annotation& answer) const {
  std::vector<Target> all;
  std::vector<bool> taken(truth.objects.size());
  for (const Object& one : suppress(answer.objects, at_odds(kSure), iou_)) {
    std::optional<size_t> match;
    float most = iou_;
    for (size_t i = 0; i < truth.objects.size(); ++i) {
      const Object& label = truth.objects[i];
      if (taken[i] || label.minor || label.label != one.label || iou(label.box, one.box) < most)
        continue;
      most = iou(label.box, one.box);
      match = i;
    }
    if (!match) continue;
    taken[*match] = true;
    const Box box = truth.objects[*match].box;
    all.push_back({one.label, box, one.box, one.score, size_class(box.area() * truth.pixel_area)});
  }
  return all;
}

Annotation Detection::carry(const Annotation& truth, const Motion& motion) const {
  Annotation moved{.frame = motion.carry(truth.frame), .pixel_area = truth.pixel_area};
  for (const Object& one : truth.objects) {
    const float shown = motion.still_shown(one.box);
    if (shown > 0)
      moved.objects.push_back(
          {motion.carry(one.box), one.label, shown, one.minor || shown < kLeastShown});
  }
  return moved;
}

std::optional<Target> Detection::follow(const Target& target, const View& view) const {
  Target moved = target;
  moved.box = view.motion.carry(target.box);
  moved.seen = view.motion.carry(target.seen);
  const Shape shape = view.motion.shape();
  // A turn enlarges a box, though not its object.
  const bool counts = is_large_enough(target.box, shape) && is_large_enough(moved.box, shape) &&
                      view.motion.still_shown(target.box) >= kLeastShown;
  return counts ? std::optional(moved) : std::nullopt;
}

Sighting Detection::read(const Target& target, const View& view, const Annotation& answer) const {
  if (target.absent) return read_phantom(target, answer);
  const auto overlap = [&](const Object& one) {
    return std::max(iou(one.box, target.box), iou(one.box, target.seen));
  };
  const float score = surest(answer, [&](const Object& one) {
                        return one.label == target.label && overlap(one) >= kLenience * iou_;
                      }).score;
  const float hold =
      (log_odds(with_floor(score, at_odds(kGone))) - log_odds(threshold_)) / -std::log(kGone);
  if (hold >= 0) return {hold, target.label, score};

  // Another class counts as its answer unless it is that of something else in the same place.
  const Object rival = surest(answer, [&](const Object& one) {
    const auto is_it = [&](const Object& truth) {
      return truth.label == one.label && iou(truth.box, one.box) >= kLenience * iou_;
    };
    return !one.minor && one.score >= threshold_ && overlap(one) >= iou_ &&
           std::ranges::none_of(view.truth.objects, is_it);
  });
  if (rival.label == kNothing) return {hold, kNothing, score};
  return {hold, rival.label, rival.score, FindingKind::kMisclassified};
}

Sighting Detection::read_phantom(const Target& target, const Annotation& answer) const {
  const float score =
      surest(answer, [&](const Object& one) {
        return one.label == target.label && iou(one.box, target.box) >= kLenience * iou_;
      }).score;
  const float beyond = log_odds(with_floor(score, at_odds(kGone))) - log_odds(at_odds(kGone));
  return {1 - 2 * beyond / std::log(kSure / kGone), score >= threshold_ ? target.label : kNothing,
          score, FindingKind::kPhantom};
}

// Labels miss some objects, so what a model saw even faintly in the seed may well be there.
bool Detection::is_explained(const Object& candidate, const View& view) const {
  const auto explains = [&](int32_t label, const Box& box) {
    if (label != candidate.label) return iou(candidate.box, box) >= kLenience * iou_;
    return std::max(candidate.box.share_in(box), box.share_in(candidate.box)) > 0.3F;
  };
  if (std::ranges::any_of(view.truth.objects,
                          [&](const Object& one) { return explains(one.label, one.box); }))
    return true;
  return std::ranges::any_of(view.seed->answers, [&](const Annotation& answer) {
    return std::ranges::any_of(answer.objects, [&](const Object& one) {
      return explains(one.label, view.motion.carry(one.box));
    });
  });
}

std::optional<Target> Detection::phantom(const View& view, const Annotation& answer,
                                         std::optional<int32_t> label) const {
  const Object best = surest(answer, [&](const Object& one) {
    return !one.minor && one.score >= at_odds(kFaint) && one.label == label.value_or(one.label) &&
           is_large_enough(one.box, view.motion.shape()) && !is_explained(one, view) &&
           view.motion.drawn_from(one.box, view.seed->truth.frame) >= kLeastShown;
  });
  if (best.label == kNothing) return std::nullopt;
  const Box box = best.box.within(Box::whole(view.motion.shape()));
  return Target{.label = best.label,
                .box = box,
                .size = size_class(box.area() * view.truth.pixel_area),
                .absent = true};
}

// With the settings that published figures use, whatever the thresholds of a search are.
Grade Detection::grade(const Annotation& truth, const Annotation& answer) const {
  constexpr float kLeastScore = 0.01F;
  constexpr float kOverlap = 0.65F;
  std::vector<Object> detections = suppress(answer.objects, kLeastScore, kOverlap);
  for (Object& one : detections) one.box = one.box.within(truth.frame);
  return match_boxes(truth, detections, threshold_);
}

}  // namespace nnfuzz
