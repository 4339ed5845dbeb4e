#include "transform/condition_draws.h"

namespace nnfuzz {
namespace {

constexpr double kPairChance = 0.5;
constexpr int kTenth = 10;

Cause cause_of(const Step& step) { return step.transform->cause; }

}  // namespace

ConditionDraws::ConditionDraws(const MutationSettings& settings) {
  for (const Transform* condition : all_transforms()) {
    if (!is_condition(*condition) || !settings.range(*condition).enabled()) continue;
    conditions_.push_back(condition);
    cap_ = settings.range(*condition).high;
  }
}

Step ConditionDraws::draw(Random& random) const {
  const Transform* condition = conditions_[random.below(conditions_.size())];
  const int amount = std::min(kTenth * random.between(1, (cap_ + kTenth - 1) / kTenth), cap_);
  return {condition, static_cast<int16_t>(amount), 0, static_cast<uint32_t>(random.next())};
}

Recipe ConditionDraws::with(Recipe recipe, const Step& step) {
  const auto steps = recipe.steps();
  auto replaced = std::ranges::find(steps, cause_of(step), cause_of);
  if (replaced == steps.end() && recipe.count == 2)
    replaced = std::ranges::min_element(steps, {}, &Step::amount);
  if (replaced == steps.end()) {
    recipe.add(step);
  } else {
    *replaced = step;
  }
  if (recipe.count == 2 && cause_of(recipe.slots[0]) > cause_of(recipe.slots[1]))
    std::swap(recipe.slots[0], recipe.slots[1]);
  return recipe;
}

Recipe ConditionDraws::fresh(Random& random) const {
  const Recipe one = extend({}, random);
  return random.chance(kPairChance) ? extend(one, random) : one;
}

Recipe ConditionDraws::extend(const Recipe& parent, Random& random) const {
  return with(parent, draw(random));
}

Recipe ConditionDraws::nudge(Recipe recipe, float stride, Random& random) const {
  if (recipe.count == 0 || random.chance(stride / 2)) return extend(recipe, random);
  Step& step = recipe.slots[random.below(recipe.count)];
  const float shift = random.normal() * stride * static_cast<float>(cap_) / 2;
  step.amount = std::clamp(step.amount + static_cast<int>(shift) + (shift < 0 ? -1 : 1), 1, cap_);
  return recipe;
}

}  // namespace nnfuzz
