// A model's gradients with respect to its input. nnfuzz-learn has the one implementation.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "image/image.h"

namespace nnfuzz {

// A pass forward and back counts as so many inputs.
constexpr uint32_t kInputsAPass = 2;

// What a descent is to lower: a label's margin, or else a neuron's value times `sign`.
struct Objective {
  int32_t label = 0;
  std::optional<uint32_t> neuron;
  float sign = 1;
};

class Gradients {
 public:
  virtual ~Gradients() = default;

  struct Result {
    std::vector<float> values;  // of each image's objective
    std::vector<float> slopes;  // of that, for a grey level of each of the image's values
  };
  // From any thread.
  virtual Result at(ImageSpan images, std::span<const Objective> objectives) const = 0;
};

}  // namespace nnfuzz
