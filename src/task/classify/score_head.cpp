#include "task/classify/score_head.h"

#include <limits>

#include "task/classify/label_output.h"

namespace nnfuzz {
namespace {

float safe_log(float probability) {
  return std::log(std::max(probability, std::numeric_limits<float>::denorm_min()));
}

int32_t first_highest(std::span<const float> scores, ScoreKind kind) {
  size_t best = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    // The logarithm of a probability that rounded to zero is no fault.
    const bool vanished = kind == ScoreKind::kLogProbabilities && scores[i] < 0;
    if (!std::isfinite(scores[i]) && !vanished) return kNotFinite;
    if (scores[i] > scores[best]) best = i;
  }
  return static_cast<int32_t>(best);
}

float to_logit(float score, ScoreKind kind) {
  if (kind == ScoreKind::kProbabilities) return safe_log(score);
  return std::isinf(score) && score < 0 ? safe_log(0) : score;
}

// A single score is that of class 1, against class 0.
float to_log_odds(float score, ScoreKind kind) {
  if (kind == ScoreKind::kLogits || !std::isfinite(score)) return score;
  const float probability = kind == ScoreKind::kProbabilities ? score : std::exp(score);
  return safe_log(probability) - safe_log(1 - probability);
}

}  // namespace

ScoreHead::ScoreHead(ScoreOutput found) : output(std::move(found)) {
  tensors = {output.tensor};
  logits = output.logits;
  dequantized = true;
}

void ScoreHead::complete(const Trial& trial, const Graph* graph, const Signature& signature,
                         const Preprocess& preprocess) {
  output.measure(trial, *this);
  gives = score_kind;
  width = classes = std::max<int>(fixed_size, 2);
  const LabelCheck check = graph != nullptr
                               ? check_label_output(*graph, signature, preprocess, fixed_size)
                               : LabelCheck::kFine;
  reversed = check == LabelCheck::kLowest && fixed_size == 2 && output.kind == ScoreKind::kLogits;
  if (reversed) {
    remarks.emplace_back("its two scores are the other way round, as its label output shows");
  } else if (check != LabelCheck::kFine) {
    cautions.push_back(
        fmt::format("its label output often names another class than the highest of '{}', which "
                    "nnfuzz goes by; export it with scores that decide the label",
                    output.tensor));
  }
}

void ScoreHead::read(std::span<const Values> values, PredictionBatch& batch, size_t index) const {
  const std::array swapped{values[0].back(), values[0].front()};
  const Values scores = reversed ? swapped : values[0];
  int32_t& predicted = batch.predicted[index] = first_highest(scores, output.kind);
  const bool tapped = values.size() > 1;
  const Values source = tapped ? values[1] : scores;
  const ScoreKind kind = tapped ? ScoreKind::kLogits : output.kind;
  float* row = &batch.all_scores[index * batch.width];
  if (scores.size() > 1) {
    std::ranges::transform(source.first(std::min(source.size(), width)), row,
                           [kind](float score) { return to_logit(score, kind); });
    return;
  }
  if (predicted == 0 && to_log_odds(scores[0], output.kind) > 0) predicted = 1;
  row[0] = 0;
  row[1] = to_log_odds(source[0], kind);
}

}  // namespace nnfuzz
