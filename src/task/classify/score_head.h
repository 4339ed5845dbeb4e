// One score for each class, of which the highest is the answer.
#pragma once

#include "task/score_output.h"

namespace nnfuzz {

struct ScoreHead : Head {
  explicit ScoreHead(ScoreOutput found);

  void complete(const Trial& trial, const Graph* graph, const Signature& signature,
                const Preprocess& preprocess) override;
  void read(std::span<const Values> values, PredictionBatch& batch, size_t index) const override;

  ScoreOutput output;
  int named_classes = 0;  // by the model's description
  bool reversed = false;  // the model's own label output shows its two scores to be swapped
};

}  // namespace nnfuzz
