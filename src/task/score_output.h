// The output of a graph that holds one score for each class.
#pragma once

#include "task/head.h"

namespace nnfuzz {

enum class ScoreKind { kLogits, kProbabilities, kLogProbabilities };

struct ScoreOutput {
  std::string model;
  std::string tensor;
  // The input of a final Softmax, LogSoftmax or Sigmoid; empty if there is none.
  std::string logits;
  ScoreKind kind = ScoreKind::kLogits;
  bool independent = false;  // each score is a sigmoid of its own

  // Learns the kind from the values, if the graph did not show it, and tells the head of that and
  // of how many scores an image has. Throws InputError unless they are one row for each image.
  void measure(const Trial& trial, Head& head);
};

// Chooses among several outputs, or throws InputError that lists them.
ScoreOutput find_score_output(const Graph& graph, const ModelSpec& spec);

}  // namespace nnfuzz
