// The label that some graphs give beside their scores, as skl2onnx's do.
#pragma once

#include "runtime/signature.h"

namespace nnfuzz {

enum class LabelCheck {
  kFine,    // or there is no label output
  kLowest,  // it never names the class with the highest score
  kOther,   // it mostly names another class than the scores do
};

// On made-up images.
LabelCheck check_label_output(const Graph& graph, const Signature& signature,
                              const Preprocess& preprocess, size_t classes);

}  // namespace nnfuzz
