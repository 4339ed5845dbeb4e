// Tells a feature vector from a row of class scores. Its largest value is no class, so to judge it
// as a classifier's output would give a wrong answer.
#pragma once

#include "task/head.h"
#include "task/score_output.h"

namespace nnfuzz {

bool is_named_as_features(const std::string& output);
// By its name, or by the model's description.
bool is_called_depth(const std::string& output, const HeadClues& clues);

// The sign that these scores, `width` for each image, are features; empty if there is none. `graph`
// may be null.
std::string sign_of_features(const ScoreOutput& output, const std::vector<float>& values,
                             size_t width, const Graph* graph);

// Whether they are more like features than like logits, though they could be either.
bool suggest_features(const std::vector<float>& values, size_t width);

// Throws OtherTask.
[[noreturn]] void refuse_features(const std::string& model, const std::string& output,
                                  std::string_view sign);

}  // namespace nnfuzz
