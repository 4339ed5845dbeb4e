// The label that some graphs give beside their scores, as skl2onnx's do.
#pragma once

#include <string>
#include <vector>

#include "runtime/signature.h"

namespace nnfuzz {

// The labels of its classifier node, in the order of the scores; empty if they are just 0, 1, 2...
std::vector<std::string> labels_in_graph(const Graph& graph);

enum class LabelCheck {
  kFine,      // or there is no label output
  kReversed,  // of two classes, it names the one with the lower score
  kOther,     // it mostly names another class than the scores do
};

// On made-up images.
LabelCheck check_label_output(const Graph& graph, const Signature& signature,
                              const Preprocess& preprocess);

}  // namespace nnfuzz
