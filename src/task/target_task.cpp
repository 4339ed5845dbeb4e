#include "task/target_task.h"

#include "image/figure.h"

namespace nnfuzz {
namespace {

// The margin of an image in which nothing counts.
constexpr float kFarFromFailing = 10;

// Negative if one has it right and the other wrong, and they are too far apart for a wobble.
float agreement(const TargetResult& a, const TargetResult& b) {
  const auto [least, most] = std::minmax(a.signed_score, b.signed_score);
  return std::max({least, -most, 1 - (most - least) / 2});
}

Status status_of(const TargetResult& result, const Target& target) {
  if (own_status(result.kind) != Status::kLabel) return own_status(result.kind);
  // A region that has spread is still there, though it is wrong.
  if (result.signed_score < 0 && result.label == target.label && !target.absent)
    return Status::kSpread;
  return result.label ? Status::kLabel : Status::kNothing;
}

// The boxes, and the classes of a mask, that `all` lacks.
void add_what_is_new(const Annotation& more, float overlap, Annotation& all) {
  for (const Object& one : more.boxes) {
    const auto same = std::ranges::find_if(all.boxes, [&](const Object& known) {
      return known.label == one.label && iou(known.box, one.box) >= overlap;
    });
    if (one.minor || (same != all.boxes.end() && !same->minor)) continue;
    (same != all.boxes.end() ? *same : all.boxes.emplace_back()) = one;
  }
  std::array<bool, 256> present{true};
  for (const uint8_t label : all.mask) present[label] = true;
  for (size_t i = 0; i < std::min(all.mask.size(), more.mask.size()); ++i)
    all.mask[i] = present[more.mask[i]] ? all.mask[i] : more.mask[i];
}

}  // namespace

// One target, and what each model says of it.
struct TargetTask::TargetComparison {
  int32_t object = kPhantomObject;
  Target target;
  std::array<TargetResult, 1 + kMaxOthers> results;
  float margin = kFarFromFailing;
};

TaskWords target_words(const std::string& model, const std::string& object,
                       const std::string& legend) {
  return {model,
          object,
          "is sure of some " + object + " in {} of {}",
          "in which the model finds nothing large and clear enough to test",
          "Only what the model is sure of in a seed counts, and only while it is in view.",
          legend,
          "",
          "recall",
          "mistake",
          object};
}

Annotation TargetTask::pseudo_labels(const Seed& seed, size_t model, Shape shape) const {
  Annotation truth = seed.outputs.at(model);
  make_pseudo_labels(truth);
  const Box frame = truth.frame = seed.truth.annotation.frame;
  truth.pixel_area = seed.truth.annotation.pixel_area;
  for (Object& one : truth.boxes)
    one = with_mask_drawn({one.box.within(frame), one.label, 1, one.minor, one.figure}, frame);
  for (size_t i = 0; i < truth.mask.size(); ++i) {
    const size_t line = i / shape.width;
    const auto x = static_cast<float>(i % shape.width);
    const auto y = static_cast<float>(line);
    if (x < frame.x1 || x >= frame.x2 || y < frame.y1 || y >= frame.y2) truth.mask[i] = kNoClass;
  }
  return truth;
}

WarpedTruth TargetTask::warp(const Seed& seed, const Recipe& recipe, Shape shape) const {
  WarpedTruth warped{&seed, Motion(recipe, shape)};
  warped.truth = warped.motion.carry(seed.truth.annotation);
  for (const Target& target : seed.truth.targets) warped.targets.push_back(follow(target, warped));
  return warped;
}

void TargetTask::add_targets(Seed& seed, const Annotation& output, Shape shape,
                             std::vector<Target>& all) const {
  seed.truth.targets = targets(seed.truth.annotation, output);
  const WarpedTruth still = warp(seed, {}, shape);
  for (std::optional<Target> target : still.targets) {
    if (!target) continue;
    target->margin = read(*target, still, output).signed_score + 1;
    const auto known = std::ranges::find_if(all, [&](const Target& one) {
      return one.label == target->label && one.box == target->box;
    });
    if (known == all.end()) {
      all.push_back(*target);
    } else if (!seed.truth.annotation.mask.empty() && target->clean > known->clean) {
      *known = *target;  // a region is held to the best IoU that any model has for it
    }
  }
}

// Where two models are equals, what either of them has counts.
bool TargetTask::prepare(Seed& seed, ModelOutputs outputs) const {
  seed.outputs.clear();
  for (size_t i = 0; i < outputs.size(); ++i)
    seed.outputs.push_back(reported(outputs[i].annotation(), true));
  GroundTruth& truth = seed.truth;
  if (!truth.labelled) {
    truth.annotation = pseudo_labels(seed, trusted(), outputs.shape());
    for (size_t i = 1; i < tested(outputs); ++i)
      add_what_is_new(pseudo_labels(seed, i, outputs.shape()), iou_threshold(), truth.annotation);
  }
  std::vector<Target> all;
  for (size_t i = 0; i < tested(outputs); ++i)
    add_targets(seed, outputs[trusted() + i].annotation(), outputs.shape(), all);
  truth.targets = std::move(all);
  return !truth.targets.empty();
}

std::vector<TargetTask::TargetComparison> TargetTask::compare(const Mistake* same,
                                                              const WarpedTruth& warped,
                                                              ModelOutputs outputs) const {
  std::vector<TargetComparison> all;
  const auto add = [&](int32_t object, const Target& target) {
    TargetComparison& one = all.emplace_back(object, target);
    for (size_t i = 0; i < outputs.size(); ++i)
      one.results[i] = read(target, warped, outputs[i].annotation());
    one.margin = failure() == Failure::kDisagreement ? INFINITY : one.results[0].signed_score + 1;
    if (failure() == Failure::kRegression)
      one.margin = std::max(one.margin, 1 - one.results[1].signed_score);
    for (size_t i = 1; i < tested(outputs); ++i)
      one.margin = std::min(one.margin, agreement(one.results[0], one.results[i]));
  };
  if (same != nullptr && same->object == kWholeImage) same = nullptr;
  for (int32_t i = 0; i < std::ssize(warped.targets); ++i) {
    if (warped.targets[i] && (same == nullptr || same->object == i)) add(i, *warped.targets[i]);
  }
  if (same != nullptr && same->object != kPhantomObject) return all;
  const auto label = same != nullptr ? std::optional(same->expected) : std::nullopt;
  for (size_t i = 0; i < tested(outputs); ++i) {
    if (const auto found = phantom(warped, outputs[i].annotation(), label))
      add(kPhantomObject, *found);
  }
  return all;
}

// A model's prediction for the whole image is `label` if it keeps every target, else kNothing. In a
// differential run, another model's equals the main model's exactly when the two agree.
Predictions TargetTask::whole_image(std::span<const TargetComparison> all, int32_t label,
                                    ModelOutputs outputs) const {
  Predictions predictions{.count = static_cast<uint8_t>(outputs.size())};
  for (size_t i = 0; i < outputs.size(); ++i) {
    const bool compared = failure() == Failure::kDisagreement && i > 0;
    const bool fails = std::ranges::any_of(all, [&](const TargetComparison& one) {
      return compared ? agreement(one.results[0], one.results[i]) < 0
                      : one.results[i].signed_score < -1;
    });
    const bool holds = compared ? fails != (predictions.main().code() == label) : !fails;
    predictions.all[i] = !outputs[i].finite() ? Prediction{.status = Status::kNonFinite}
                         : holds              ? Prediction{label}
                                              : Prediction{.status = Status::kNothing};
  }
  return predictions;
}

Mistake TargetTask::mistake_about(const TargetComparison& one, ModelOutputs outputs) const {
  const Target& target = one.target;
  Mistake mistake{
      failure() == Failure::kDisagreement ? FindingKind::kDisagreement : one.results[0].kind,
      target.label,
      {.count = static_cast<uint8_t>(outputs.size())},
      one.object,
      target.box,
      target.absent};
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [score, label, confidence, kind] = one.results[i];
    const Status status =
        outputs[i].finite() ? status_of(one.results[i], target) : Status::kNonFinite;
    mistake.predictions.all[i] = {status == Status::kLabel ? label.value_or(0) : 0, confidence,
                                  std::fabs(score), status};
    mistake.outputs.push_back(reported(outputs[i].annotation(), false));
  }
  return mistake;
}

Examination TargetTask::test(const TestCase& image, ModelOutputs outputs) const {
  const Seed& seed = *image.seed;
  const WarpedTruth warped = warp(seed, *image.recipe, outputs.shape());
  const std::vector<TargetComparison> all = compare(image.same, warped, outputs);
  Examination seen{whole_image(all, image.label, outputs), {.margin = kFarFromFailing}};
  for (size_t i = 0; image.match && i < outputs.size(); ++i) {
    const bool own = i > 0 && holds_each_to_its_own(seed);
    seen.matches.push_back(
        match(own ? warped.motion.carry(pseudo_labels(seed, i, outputs.shape())) : warped.truth,
              outputs[i].annotation()));
  }
  if (!std::ranges::all_of(seen.predictions.each().first(tested(outputs)), &Prediction::finite) &&
      (failure() != Failure::kRegression || outputs[1].finite())) {
    seen.mistake = mistake_about({.object = kWholeImage}, outputs);
    seen.result = {seen.mistake->kind = FindingKind::kNonFinite, false, -INFINITY};
    seen.doubtful = true;
    return seen;
  }

  const auto& broken = image.broken;
  const auto is_open = [&](const TargetComparison& one) {
    return broken.empty() ||
           (one.object == kPhantomObject ? broken.back() : broken[one.object]) == 0;
  };
  if (!broken.empty() && std::count(broken.begin(), broken.end() - 1, 0) > 0)
    seen.open_margin = kFarFromFailing;
  const TargetComparison* worst = nullptr;
  const auto order = [&](const TargetComparison& one) {
    return std::tuple(!is_open(one), one.object == kPhantomObject, one.margin);
  };
  for (const TargetComparison& one : all) {
    seen.result.margin = std::min(seen.result.margin, one.margin);
    if (seen.open_margin && is_open(one))
      seen.open_margin = std::min(*seen.open_margin, one.margin);
    if (one.margin < 0 && (worst == nullptr || order(one) < order(*worst))) worst = &one;
  }
  seen.predictions.all[0].gap = std::max(seen.result.margin, 0.0F);
  seen.result.passes = worst == nullptr && seen.predictions.main().code() == image.label;
  if (worst == nullptr) return seen;
  seen.mistake = mistake_about(*worst, outputs);
  seen.result = {seen.mistake->kind, false, worst->margin};
  seen.doubtful = failure() != Failure::kWrongLabel || worst->margin > -kDoubtfulMargin;
  return seen;
}

bool TargetTask::gives(int32_t answer, const Seed* seed, const Finding& finding,
                       Output output) const {
  if (!output.finite() || finding.object == kWholeImage) return output.finite();
  const WarpedTruth warped = warp(*seed, finding.recipe, output.batch->shape);
  const std::optional<Target> target =
      finding.object == kPhantomObject
          ? Target{.label = finding.expected, .box = finding.box, .absent = true}
          : warped.targets.at(finding.object);
  const bool right = target && read(*target, warped, output.annotation()).signed_score >= 0;
  return right == (answer == finding.right_answer());
}

bool TargetTask::is_blank(const GroundTruth& truth) const {
  return targets(truth.annotation, truth.annotation).empty();
}

size_t TargetTask::breakable(const Seed& seed) const {
  return std::ranges::count(seed.truth.targets, false, &Target::absent);
}

std::vector<FindingKind> TargetTask::finding_kinds() const {
  std::vector<FindingKind> kinds = Task::finding_kinds();
  kinds.insert(kinds.end(), {FindingKind::kMissed, FindingKind::kPhantom});
  return kinds;
}

}  // namespace nnfuzz
