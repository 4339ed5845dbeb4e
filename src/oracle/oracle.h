// Decides whether an image is a finding. Pure functions of the models' scores.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "record/finding.h"
#include "record/run_kind.h"

namespace nnfuzz {

// A misclassification by less than this many logits could go either way with another batch size or
// CPU, so it is no finding.
constexpr float kTooCloseToCall = 1e-4F;

// The label's logit less the best other's.
float margin(std::span<const float> logits, int32_t label);

struct Verdict {
  std::optional<FindingKind> failure;
  bool passes = false;  // every model gives the expected label
  // How far the image is from failing, in logits; negative once it fails. Margin search lowers it.
  float margin = 0;
};

// `expected_margin` is the main model's margin for the expected label.
Verdict decide(Failure failure, const Opinions& opinions, int32_t expected, float expected_margin);

}  // namespace nnfuzz
