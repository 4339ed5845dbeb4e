#include "task/multi_label.h"
#include <map>
#include <utility>

namespace nnfuzz {
namespace {

bool has_label(const Annotation& truth, int32_t label) {
  return std::ranges::any_of(truth.objects, [&](const Object& one) { return one.label == label; });
}

}  // namespace

// At a threshold of 0.5, scores from 0.45 to 0.55 are neither right nor wrong.
float MultiLabel::hold(float score, bool absent) const {
  constexpr float kWobble = 0.2F;  // in log-odds
  return (log_odds(score) - log_odds(threshold_)) / (absent ? -kWobble : kWobble);
}

Annotation MultiLabel::reported(const Annotation& answer, bool /*faint*/) const {
  Annotation labels;
  std::ranges::copy_if(answer.objects, std::back_inserter(labels.objects),
                       [&](const Object& one) { return one.score >= threshold_; });
  return labels;
}

Annotation MultiLabel::stand_in(const Annotation& answer) const { return answer; }

std::vector<Target> MultiLabel::targets(const Annotation& truth, const Annotation& answer) const {
  std::vector<Target> all;
  for (const Object& one : answer.objects) {
    const bool absent = !has_label(truth, one.label);
    if (hold(one.score, absent) > 1)
      all.push_back({.label = one.label, .clean = one.score, .absent = absent});
  }
  return all;
}

Annotation MultiLabel::carry(const Annotation& truth, const Motion& /*motion*/) const {
  return truth;
}

// Labels that came with boxes count while one of those shows.
std::optional<Target> MultiLabel::follow(const Target& target, const View& view) const {
  const bool shows = std::ranges::any_of(view.truth.objects, [&](const Object& one) {
    return one.label == target.label &&
           (one.box.area() == 0 || view.motion.still_shown(one.box) >= kLeastShown);
  });
  return shows || target.absent ? std::optional(target) : std::nullopt;
}

Sighting MultiLabel::read(const Target& target, const View& /*view*/,
                          const Annotation& answer) const {
  const float score =
      std::cmp_less(target.label, answer.objects.size()) ? answer.objects[target.label].score : 0;
  return {hold(score, target.absent), score >= threshold_ ? target.label : kNothing, score,
          target.absent ? FindingKind::kPhantom : FindingKind::kMissed};
}

Grade MultiLabel::grade(const Annotation& truth, const Annotation& answer) const {
  std::map<int32_t, Grade::Count> counts;
  for (const Object& one : truth.objects) {
    if (one.label != kOtherClass) counts[one.label].truths = 1;
  }
  for (const Object& one : reported(answer, false).objects) counts[one.label].answers = 1;
  Grade grade;
  for (const auto& [label, count] : counts)
    grade.counts.push_back({label, 0, count.truths, count.truths * count.answers, count.answers});
  return grade;
}

}  // namespace nnfuzz
