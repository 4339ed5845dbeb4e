// Draws mutants that meet the constraint, in the ways that the searches need.
#pragma once

#include <cstdint>
#include <vector>

#include "base/random.h"
#include "record/mutation.h"
#include "source/renderer.h"

namespace nnfuzz {

// One Mutator serves one thread. Each way of drawing writes a recipe and its image, and returns the
// image's L1 distance from its reference. After 50 invalid tries it gives back what it started
// from.
class Mutator {
 public:
  Mutator(Shape shape, const MutationSettings& settings);

  // DeepHunter: the parent set last, plus one random step. A full recipe loses its last step first.
  void set_parent(ConstPixels seed, const Recipe& parent);
  uint64_t extend(Random& random, Recipe& recipe, Pixels image);

  // Unguided: one affine step and the pixel transforms together, all at random.
  uint64_t fresh(ConstPixels seed, Random& random, Recipe& recipe, Pixels image);

  // Margin search: moves the parameters of a fresh recipe by about `stride` of their ranges.
  uint64_t nudge(ConstPixels seed, float stride, Random& random, Recipe& recipe, Pixels image);

  // One step of one of transforms().
  uint64_t single(ConstPixels seed, StepKind transform, Random& random, Recipe& recipe,
                  Pixels image);

  // Those of the eight that are turned on.
  const std::vector<StepKind>& transforms() const { return transforms_; }

 private:
  Step draw(StepKind kind, Random& random, Recipe& recipe) const;
  void draw_pixel_steps(Random& random, Recipe& recipe) const;
  void move_parameters(float stride, Random& random, Recipe& recipe) const;
  void move_field(float stride, Random& random, Recipe& recipe) const;
  template <typename Propose>
  uint64_t first_valid(ConstPixels seed, Recipe& recipe, Pixels image, Propose propose);

  MutationSettings settings_;
  Renderer renderer_;
  size_t field_cells_;
  std::vector<StepKind> transforms_;
  std::vector<StepKind> affine_;
  std::vector<StepKind> noises_;

  ConstPixels seed_;
  Recipe parent_;
  Difference parent_change_;
  std::vector<StepKind> next_steps_;  // those that the parent may take
  std::vector<uint8_t> parent_image_;
  std::vector<uint8_t> parent_reference_;
  std::vector<uint8_t> new_reference_;
};

}  // namespace nnfuzz
