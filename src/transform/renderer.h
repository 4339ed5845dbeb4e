// Rebuilds a mutant, and its reference image, from a seed and a recipe.
#pragma once

#include <vector>

#include "image/image.h"
#include "transform/kernels.h"
#include "transform/recipe.h"

namespace nnfuzz {

// One Renderer serves one thread. Once it is made, only conditions allocate.
class Renderer {
 public:
  explicit Renderer(Shape shape);

  Shape shape() const { return shape_; }

  // Writes the mutant, and returns how far it is from its reference image. A seed is known by its
  // address, so that one warp serves many recipes: its pixels must not change between calls.
  Difference render(ConstPixels seed, const Recipe& recipe, Pixels image);
  // Call it when another seed may have taken that address.
  void forget_seed() { warped_seed_ = nullptr; }
  // The seed after the warp, if there is one, of the recipe rendered last.
  ConstPixels reference() const { return reference_; }

  // `recipe` supplies the field and the window.
  void apply(const Step& step, const Recipe& recipe, ConstPixels in, Pixels out);

 private:
  Shape shape_;
  Filters filters_;
  std::vector<uint8_t> between_;
  std::vector<uint8_t> warped_;
  const uint8_t* warped_seed_ = nullptr;
  Step warped_step_;
  ConstPixels reference_;
};

}  // namespace nnfuzz
