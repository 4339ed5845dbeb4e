// Carries a gradient from an image's pixels back to the parameters of its recipe.
//
// The slope of an amount is taken by rendering the recipe with a little more and a little less of
// it. So a transform needs no derivative of its own, and a step lands on a recipe like any other.
#pragma once

#include <array>
#include <span>

#include "transform/mutator.h"

namespace nnfuzz {

// The gradient is for each pixel value, in the image's order.
std::array<float, kFieldCells> field_slopes(Shape shape, std::span<const float> gradient);

// One walk of a recipe, against the gradients that it is given.
class Descent {
 public:
  // A stride of 1 moves a parameter across half of its range. `image` is the recipe's, before and
  // after. If the result is empty, both stay as they were.
  Drawn step(Mutator& mutator, ConstPixels seed, std::span<const float> gradient, float stride,
             Recipe& recipe, Pixels image);

 private:
  std::array<float, kFieldCells> momentum_{};
};

}  // namespace nnfuzz
