// For the commands that work on class scores, and so take no other model.
#pragma once

#include "base/error.h"
#include "model/model.h"
#include "task/classify/score_head.h"

namespace nnfuzz {

// Throws an InputError for a model of another task, which says what to do `instead`.
inline const ScoreHead& score_head(
    const Model& model, std::string_view command,
    std::string_view instead =
        "`nnfuzz export` writes findings with their labels, for the model's own training code") {
  if (const auto* head = dynamic_cast<const ScoreHead*>(&model.head())) return *head;
  const TaskWords& words = model.task().words;
  throw InputError("{}: is {}, and `nnfuzz {}` is only for classifiers; {}", model.name(),
                   words.model, command,
                   words.as_classifier.empty() ? instead : words.as_classifier);
}

inline Model open_classifier(ModelSpec spec, const Taps& taps, std::string_view command) {
  spec.one_label = true;
  Model model(spec, taps);
  score_head(model, command);
  return model;
}

}  // namespace nnfuzz
