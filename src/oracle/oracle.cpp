#include "oracle/oracle.h"

#include <algorithm>
#include <cmath>

namespace nnfuzz {
namespace {

// Any disagreement counts as nearer than an agreement with a gap of zero, as int8 models give.
constexpr float kDisagreementBonus = 1e-6F;

Verdict decide_disagreement(const Opinions& opinions, int32_t expected) {
  const Opinion& main = opinions.main();
  Verdict verdict{.margin = INFINITY};
  for (const Opinion& other : opinions.others()) {
    // This falls toward a decision boundary, and goes on falling as a disagreement grows confident.
    const float gap = std::min(main.gap, other.gap);
    const bool agree = other.label == main.label;
    if (!agree) verdict.failure = FindingKind::kDisagreement;
    verdict.margin = std::min(verdict.margin, agree ? gap : -gap - kDisagreementBonus);
  }
  verdict.passes = !verdict.failure && main.label == expected;
  return verdict;
}

}  // namespace

float margin(std::span<const float> logits, int32_t label) {
  float best = -INFINITY;
  for (int32_t i = 0; i < std::ssize(logits); ++i)
    best = i == label ? best : std::max(best, logits[i]);
  const float gap = logits[label] - best;
  return std::isfinite(gap) ? gap : 0;
}

Verdict decide(Failure failure, const Opinions& opinions, int32_t expected, float expected_margin) {
  if (failure == Failure::kRegression && opinions.others()[0].label != expected) return {};
  for (size_t i = 0; i < (failure == Failure::kDisagreement ? opinions.count : 1); ++i) {
    if (opinions.all[i].label == kNonFiniteLabel)
      return {FindingKind::kNonFinite, false, -INFINITY};
  }
  if (failure == Failure::kDisagreement) return decide_disagreement(opinions, expected);
  Verdict verdict{.passes = opinions.main().label == expected, .margin = expected_margin};
  // An exact tie is no accident of rounding: quantized models give them, and repeatably.
  const bool too_close = expected_margin != 0 && std::fabs(expected_margin) < kTooCloseToCall;
  if (!verdict.passes && !too_close) verdict.failure = FindingKind::kMisclassified;
  return verdict;
}

}  // namespace nnfuzz
