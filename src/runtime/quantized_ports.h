// What the scales of a model's integer inputs and outputs mean for feeding and reading it.
#pragma once

#include "runtime/signature.h"

namespace nnfuzz {

// The SPEC for a model that says nothing of it. A quantized input was calibrated on the values that
// the model takes, so its range tells them.
std::string usual_preprocess(const ImageInput& input);
// A SPEC that starts with a preset, with that replaced if a quantized input's range shows another.
std::string within_range(const std::string& spec, const ImageInput& input);

// With floats in place of the quantized outputs that are more than a row of scores, as LiteRT's
// worker gives them.
Graph with_dequantized_maps(const Graph& graph);

}  // namespace nnfuzz
