#include "transform/corner_draws.h"

#include <algorithm>
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

int end_of(Range range, Random& random) {
  if (range.low == 0 || range.high == 0) return range.low + range.high;
  return random.chance(0.5) ? range.low : range.high;
}

// In place of the step's own transform and of those that cannot go with it, in the table's order.
void put(const Step& step, Recipe& recipe) {
  for (size_t i = recipe.count; i-- > 0;) {
    const Step& old = recipe.slots[i];
    if (is_warp(old) == is_warp(step) &&
        (is_warp(old) || old.transform == step.transform || is_sparse(old) || is_sparse(step))) {
      recipe.remove(i);
    }
  }
  if (recipe.count == Recipe::kMaxSteps) --recipe.count;
  const auto place = [](const Step& one) {
    return is_warp(one) ? all_transforms().begin()
                        : std::ranges::find(all_transforms(), one.transform) + 1;
  };
  size_t at = recipe.count++;
  for (; at > 0 && place(recipe.slots[at - 1]) > place(step); --at)
    recipe.slots[at] = recipe.slots[at - 1];
  recipe.slots[at] = step;
}

// Calls visit(cell) for a random block, which may hang over the field's edge.
void each_cell(int side, Random& random, const auto& visit) {
  const int height = random.between(1, side);
  const int width = random.between(1, side);
  const int top = random.between(-(height - 1) / 2, kFieldSide - 1 - height / 2);
  const int left = random.between(-(width - 1) / 2, kFieldSide - 1 - width / 2);
  for (int y = std::max(top, 0); y < std::min(top + height, kFieldSide); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + width, kFieldSide); ++x)
      visit(static_cast<size_t>(y) * kFieldSide + x);
  }
}

// Returns whether that changed the field.
bool copy_block(const Field& from, int channels, Random& random, Field& field) {
  const Field before = field;
  each_cell(5, random,
            [&](size_t cell) { set_cell(field, channels, cell, from[cell * channels]); });
  return field != before;
}

}  // namespace

CornerDraws::CornerDraws(Shape shape, const MutationSettings& settings)
    : channels_(shape.channels) {
  for (const Transform* transform : all_transforms()) {
    const Range range = settings.range(*transform);
    if (!range.enabled() || is_condition(*transform)) continue;
    (transform->warp != nullptr ? warps_ : pixel_steps_).push_back({transform, range});
  }
  for (const int corner : {0, 3, 1, 2}) {
    for (const Option& warp : warps_) {
      const auto end = [&](int bit) {
        return static_cast<int16_t>((corner & bit) != 0 ? warp.range.high : warp.range.low);
      };
      Step step{warp.transform, end(1)};
      if (warp.transform->extra == Extra::kAmountY) step.amount_y = end(2);
      if ((step.amount != 0 || step.amount_y != 0) && std::ranges::count(warp_corners_, step) == 0)
        warp_corners_.push_back(step);
    }
  }
}

Step CornerDraws::at_an_end(const Option& option, Random& random) {
  Step step{option.transform, static_cast<int16_t>(end_of(option.range, random))};
  if (option.transform->extra == Extra::kAmountY) step.amount_y = end_of(option.range, random);
  if (option.transform->extra == Extra::kKey) step.key = random.next();
  return step;
}

void CornerDraws::add(const Option& option, Recipe& recipe, Random& random) const {
  if (option.transform->extra == Extra::kField && !recipe.has(uses_field)) {
    for (size_t cell = 0; cell < kFieldCells; ++cell)
      set_cell(recipe.field, channels_, cell, end_of({-kFullCell, kFullCell}, random));
  }
  put(at_an_end(option, random), recipe);
}

Recipe CornerDraws::fresh(Random& random) const {
  Recipe recipe;
  flip_warp(recipe, random);
  for (const Option& option : pixel_steps_) {
    if (!random.chance(option.transform->sparse ? 0.25 : 0.6)) continue;
    add(option, recipe, random);
    if (option.transform->sparse) break;
  }
  if (recipe.count == 0) flip_step(recipe, random);
  return recipe;
}

bool CornerDraws::flip_warp(Recipe& recipe, Random& random) const {
  if (warps_.empty()) return false;
  // A shift has four corners, and the other warps two.
  const auto draw = [&] { return at_an_end(warps_[random.below(warps_.size())], random); };
  Step step = draw();
  while (step.transform->extra != Extra::kAmountY && random.chance(0.5)) step = draw();
  if (std::ranges::count(recipe.steps(), step) > 0) step = draw();
  put(step, recipe);
  return true;
}

bool CornerDraws::take_warp(uint32_t turn, Recipe& recipe) const {
  if (warp_corners_.empty()) return false;
  put(warp_corners_[turn % warp_corners_.size()], recipe);
  return true;
}

bool CornerDraws::flip_step(Recipe& recipe, Random& random) const {
  if (pixel_steps_.empty()) return false;
  const Option& option = pixel_steps_[random.below(pixel_steps_.size())];
  const size_t place = std::ranges::find(recipe.steps(), option.transform, &Step::transform) -
                       recipe.steps().begin();
  if (place == recipe.count || recipe.count == 1 || random.chance(0.6)) {
    add(option, recipe, random);
    return true;
  }
  // What it leaves of the constraint's room goes to the others.
  recipe.remove(place);
  for (Step& step : recipe.steps()) {
    if (is_warp(step)) continue;
    const auto own = std::ranges::find(pixel_steps_, step.transform, &Option::transform);
    if (own != pixel_steps_.end())
      step.amount = std::clamp(2 * step.amount, own->range.low, own->range.high);
  }
  return true;
}

bool CornerDraws::flip_block(Recipe& recipe, int side, Random& random) const {
  if (!recipe.has(uses_field)) return false;
  int value = 0;
  each_cell(side, random, [&](size_t cell) {
    if (value == 0) value = recipe.field[cell * channels_] > 0 ? -kFullCell : kFullCell;
    set_cell(recipe.field, channels_, cell, value);
  });
  return true;
}

bool CornerDraws::clear_block(Recipe& recipe, Random& random) const {
  return recipe.has(uses_field) && copy_block({}, channels_, random, recipe.field);
}

bool CornerDraws::graft_block(Recipe& recipe, const Recipe& donor, Random& random) const {
  return recipe.has(uses_field) && donor.has(uses_field) &&
         copy_block(donor.field, channels_, random, recipe.field);
}

bool CornerDraws::follow_slopes(Recipe& recipe, std::span<const float> slopes) const {
  const auto option = std::ranges::find(pixel_steps_, Extra::kField,
                                        [](const Option& one) { return one.transform->extra; });
  if (option == pixel_steps_.end()) return false;
  for (size_t cell = 0; cell < kFieldCells; ++cell)
    set_cell(recipe.field, channels_, cell, slopes[cell] > 0 ? kFullCell : -kFullCell);
  put({option->transform, static_cast<int16_t>(option->range.high)}, recipe);
  return true;
}

void CornerDraws::open_to_slopes(Recipe& recipe, Random& random) const {
  for (const auto& [transform, range] : pixel_steps_) {
    if (transform->sparse || std::ranges::count(recipe.steps(), transform, &Step::transform) > 0)
      continue;
    Step step{transform, static_cast<int16_t>(std::clamp(0, range.low, range.high))};
    if (transform->extra == Extra::kField) recipe.field = {};
    if (transform->extra == Extra::kKey) {
      step.amount = static_cast<int16_t>((range.low + range.high) / 2);
      step.key = random.next();
    }
    put(step, recipe);
  }
}

Recipe CornerDraws::crossed(const Recipe& warped, const Recipe& lit) {
  Recipe recipe = lit;
  const auto warp = std::ranges::find_if(warped.steps(), is_warp);
  if (warp != warped.steps().end()) put(*warp, recipe);
  return recipe;
}

}  // namespace nnfuzz
