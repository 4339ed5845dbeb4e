// Recipes at the corners of the ranges, and the flips that lead from one corner to another.
//
// A model's output is nearly linear in a small change, so the worst change lies at a corner; Square
// Attack (Andriushchenko et al., 2020) rests on the same. These recipes may be too strong for the
// constraint, and Mutator fits them to it.
#pragma once

#include <vector>
#include "base/random.h"
#include "transform/mutation.h"
#include "transform/recipe.h"

namespace nnfuzz {

class CornerDraws {
 public:
  CornerDraws(Shape shape, const MutationSettings& settings);

  Recipe fresh(Random& random) const;

  // Each of these is false, with the recipe unchanged, where the ranges leave it nothing to do.
  bool flip_warp(Recipe& recipe, Random& random) const;
  // The same, but successive turns go through every warp's corners.
  bool take_warp(uint32_t turn, Recipe& recipe) const;
  // Takes a pixel step to an end of its range, or drops it.
  bool flip_step(Recipe& recipe, Random& random) const;
  // Turns a block of the field, of up to `side` cells each way, to its other end.
  bool flip_block(Recipe& recipe, int side, Random& random) const;
  // Sets a block of the field to zero.
  bool clear_block(Recipe& recipe, Random& random) const;
  // Takes a block of the field from another recipe.
  bool graft_block(Recipe& recipe, const Recipe& donor, Random& random) const;
  // Sets the field at full strength, each of its kFieldCells at the end that its slope points to.
  bool follow_slopes(Recipe& recipe, std::span<const float> slopes) const;
  // Gives the recipe every pixel step whose amount a gradient can move, in place of a sparse one.
  // Those that it lacks change nothing, except for noise, which has no slope at zero.
  void open_to_slopes(Recipe& recipe, Random& random) const;

  // The warp of one recipe with the pixel steps of another.
  static Recipe crossed(const Recipe& warped, const Recipe& lit);

 private:
  struct Option {
    const Transform* transform;
    Range range;
  };

  static Step at_an_end(const Option& option, Random& random);
  void add(const Option& option, Recipe& recipe, Random& random) const;

  int channels_;
  std::vector<Option> warps_;
  std::vector<Step> warp_corners_;  // with unlike warps next to each other
  std::vector<Option> pixel_steps_;
};

}  // namespace nnfuzz
