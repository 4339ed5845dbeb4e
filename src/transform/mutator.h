// Draws mutants that meet the constraint, in the ways that the searches need.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/random.h"
#include "transform/condition_draws.h"
#include "transform/corner_draws.h"
#include "transform/mutation.h"
#include "transform/renderer.h"

namespace nnfuzz {

// The L1 change of a mutant from its reference image; empty if it was rejected.
using Drawn = std::optional<uint64_t>;

// One Mutator serves one thread. Each way of drawing writes a recipe and its image. A mutant is
// rejected after 50 tries that the constraint refuses.
class Mutator {
 public:
  Mutator(Shape shape, const MutationSettings& settings);

  // That of the seeds that follow, if it is known. Conditions change only the photo.
  void set_photo(const Photo* photo) {
    if (is_real()) window_ = settings_.window_for(photo, shape());
  }

  // DeepHunter: the parent set last, plus one random step. A full recipe loses its last step first.
  void set_parent(ConstPixels seed, const Recipe& parent);
  Drawn extend(Random& random, Recipe& recipe, Pixels image);

  // Unguided: one warp and the pixel transforms together, all at random.
  Drawn fresh(ConstPixels seed, Random& random, Recipe& recipe, Pixels image);

  // Margin search: moves the parameters of a fresh recipe by about `stride` of their ranges.
  Drawn nudge(ConstPixels seed, float stride, Random& random, Recipe& recipe, Pixels image);

  // One step of one of families().
  Drawn single(ConstPixels seed, const Transform& head, Random& random, Recipe& recipe,
               Pixels image);

  // The first recipe from `propose` that makes a valid mutant.
  Drawn proposed(ConstPixels seed, const std::function<Recipe()>& propose, Recipe& recipe,
                 Pixels image);

  // The recipe, with its pixel steps weakened together as far as the constraint needs.
  Drawn fitted(ConstPixels seed, Recipe& recipe, Pixels image);
  // The recipe, with its field drawn back toward that of `valid` as far as the constraint needs.
  Drawn fitted_field(ConstPixels seed, const Field& valid, Recipe& recipe, Pixels image);

  // Any recipe, valid or not.
  Difference render(ConstPixels seed, const Recipe& recipe, Pixels image) {
    return renderer_.render(seed, recipe, image);
  }

  Shape shape() const { return renderer_.shape(); }
  Range range(const Transform* transform) const { return ranges_[transform->id]; }
  const CornerDraws& corners() const { return corners_; }
  // Conditions have no corners.
  bool is_real() const { return !conditions_.conditions().empty(); }
  // A random step within its range, valid or not. It may fill the recipe's field.
  Step draw(const Transform* transform, Random& random, Recipe& recipe) const;
  // The heads of the families that have a transform turned on.
  std::vector<const Transform*> families() const;

 private:
  using Transforms = std::vector<const Transform*>;
  struct Family {
    const Transform* head;
    Transforms forms;  // those that are on
    bool several;      // whether it has more than one form, on or off
    bool sparse;       // whether any form is, on or off

    const Transform* pick(Random& random) const {
      return forms[several ? random.below(forms.size()) : 0];
    }
  };
  // A pixel transform that a fresh recipe may take.
  struct Option {
    const Transform* transform;
    double chance;
  };

  void list_options();

  void draw_pixel_steps(Random& random, Recipe& recipe) const;
  void move_parameters(float stride, Random& random, Recipe& recipe) const;
  void move_field(float stride, Random& random, Recipe& recipe) const;
  template <typename Propose>
  Drawn first_valid(ConstPixels seed, Recipe& recipe, Pixels image, Propose propose);

  MutationSettings settings_;
  Window window_;
  std::array<Range, 256> ranges_{};  // by id
  Renderer renderer_;
  ConditionDraws conditions_;  // which draws in place of all below, if it has any
  CornerDraws corners_;
  std::vector<Family> families_;
  Transforms warps_;
  std::vector<Option> options_;
  const Transform* field_ = nullptr;  // the transform that uses it, if that is on

  ConstPixels seed_;
  Recipe parent_;
  Difference parent_change_;
  std::vector<uint32_t> next_families_;  // those that the parent may take a step of
  std::vector<uint8_t> parent_image_;
  std::vector<uint8_t> parent_reference_;
  std::vector<uint8_t> new_reference_;
};

}  // namespace nnfuzz
