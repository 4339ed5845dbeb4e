// Where a model's values first stop being finite.
#pragma once

#include <optional>

#include "model/model.h"

namespace nnfuzz {

struct Overflow {
  std::string tensor;
  std::string node;
  std::string text;  // "tensor 'y' (Gemm) overflows float16, whose largest value is 65,504"
};

// The earliest on any of the images. Empty if there is none, or the model's graph cannot be read.
std::optional<Overflow> find_overflow(const Model& model, ImageSpan images);

}  // namespace nnfuzz
