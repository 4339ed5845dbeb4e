#include "search/softener.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

namespace nnfuzz {
namespace {

// A walk ends after so many inputs in which its finding has not shrunk to this share.
constexpr uint32_t kWalkPatience = 80;
constexpr double kClearGain = 0.97;
// What a margin as large as the seed's own costs or earns, beside the size of the mildest finding.
constexpr double kCostOfPassing = 2;
constexpr double kWorthOfFailing = 0.8;
// A round's tries for one seed all start from the same recipe.
constexpr uint32_t kMostForASeed = 8;
constexpr size_t kClaimOneIn = 5;
constexpr uint32_t kInputsOfDescents = 10;

// The share of its round that a climbing search yields, once its seeds have had so many inputs
// each. Descents give mild findings as they are, and so need none at first.
float share_to_yield(uint64_t inputs, bool descends) {
  const float least = descends || inputs <= kFairTries ? 0 : 0.15F;
  const float doublings = rough_log2(std::min<uint64_t>(inputs + 1, UINT32_MAX));
  return std::clamp(0.1F * (doublings - 5), least, 0.45F);
}

Move draw_rearrangement(Random& random) {
  const double kind = random.unit();
  return kind < 0.12   ? Move::kFlipWarp
         : kind < 0.21 ? Move::kFlipStep
         : kind < 0.37 ? Move::kNudge
         : kind < 0.68 ? Move::kFlipCells
                       : Move::kFlipBlock;
}

void weaken(Step& step, double share, const Mutator& mutator) {
  const auto [low, high] = mutator.range(step.transform);
  const auto weakened = [&](int amount) {
    return static_cast<int16_t>(std::clamp(static_cast<int>(amount * share), low, high));
  };
  step.amount = weakened(step.amount);
  if (step.transform->extra == Extra::kAmountY) step.amount_y = weakened(step.amount_y);
}

// `needed` is the share of the whole recipe that would just fail, were the model linear.
void weaken(Recipe& recipe, double needed, const Mutator& mutator, Random& random) {
  const double kind = random.unit();
  if (kind < 0.08) {
    const double share = needed * (0.8 + 0.2 * random.unit());
    for (Step& step : recipe.steps()) weaken(step, share, mutator);
  } else if (kind > 0.4 || !mutator.corners().clear_block(recipe, random)) {
    const auto warp = std::ranges::find_if(recipe.steps(), is_warp);
    const size_t index = warp != recipe.steps().end() && random.chance(0.4)
                             ? warp - recipe.steps().begin()
                             : random.below(recipe.count);
    if (recipe.count > 1 && random.chance(0.5)) {
      recipe.remove(index);
    } else {
      weaken(recipe.slots[index], 0.3 + 0.6 * random.unit(), mutator);
    }
  }
}

}  // namespace

// Changes of light get extra weight, because they hide the class more than a warp does at the same
// distance from the seed.
double Softener::size_of(uint32_t seed, double squared_distance, uint64_t change) const {
  const auto values = static_cast<double>((*seeds_)[seed].pixels.size());
  return std::sqrt(squared_distance / values) + static_cast<double>(change) / values / 2;
}

float Softener::clean_margin(uint32_t seed) const {
  return std::max((*seeds_)[seed].predictions.main().gap, 1e-3F);
}

double Softener::score(uint32_t seed, float margin, double size) const {
  const double share = std::clamp(margin / clean_margin(seed), -1.0F, 1.0F);
  return size / walks_[seed].mildest + share * (share > 0 ? kCostOfPassing : kWorthOfFailing);
}

void Softener::found(uint32_t seed, const Finding& finding) {
  Walk& walk = walks_[seed];
  const bool is_new = answers_.emplace(seed, finding.predictions.main().code()).second;
  if (finding.recipe.count == 0) return;
  const double size = size_of(seed, finding.rank, finding.change);
  if (is_new && !is_open(seed)) {
    walk = {};
  } else if (size >= walk.mildest) {
    return;
  } else if (size < kClearGain * walk.mildest) {
    walk.stalled = 0;
  }
  walk.recipe = finding.recipe;
  walk.margin = -finding.predictions.main().gap;
  walk.mildest = walk.size = size;
}

bool Softener::is_open(uint32_t seed) const {
  return walks_[seed].mildest >= 1 && walks_[seed].stalled < kWalkPatience;
}

// A walk begins with descents, in which the light may make up for a weaker warp.
void Softener::take(Slot& slot, bool may_descend) const {
  const Walk& walk = walks_[slot.seed];
  slot.softens = true;
  slot.passes = may_descend && walk.inputs < kInputsOfDescents && walk.recipe.has(is_warp) ? 2 : 0;
  slot.stride = 0.8F;
  slot.objective = {(*seeds_)[slot.seed].label()};
}

size_t Softener::plan(std::span<Slot> slots, uint64_t inputs) const {
  const float share = share_to_yield(inputs / walks_.size(), descends_);
  // The harshest go first, for the inputs that they have had.
  const auto urgency = [&](uint32_t seed, uint32_t planned) {
    const Walk& walk = walks_[seed];
    return walk.mildest * walk.mildest / (walk.inputs + 2 * planned + 4);
  };
  std::priority_queue<std::tuple<double, uint32_t, uint32_t>> queue;  // with seed and planned
  for (uint32_t seed = 0; seed < walks_.size() && share > 0; ++seed) {
    if (is_open(seed)) queue.emplace(urgency(seed, 0), seed, 0);
  }
  size_t used = 0;
  for (float left = share * static_cast<float>(slots.size()); left >= 1 && !queue.empty();) {
    auto [due, seed, planned] = queue.top();
    queue.pop();
    Slot& slot = slots[used++];
    slot.seed = seed;
    take(slot, descends_ && planned == 0);
    planned += slot.inputs();
    left -= static_cast<float>(slot.inputs());
    if (planned < kMostForASeed) queue.emplace(urgency(seed, planned), seed, planned);
  }
  return used;
}

void Softener::claim(std::span<Slot> slots) const {
  std::map<uint32_t, uint32_t> planned;
  size_t left = slots.size() / kClaimOneIn;
  for (Slot& slot : slots) {
    if (left == 0) return;
    if (slot.passes > 0 || !is_open(slot.seed) || planned[slot.seed] == kMostForASeed) continue;
    take(slot, false);
    ++planned[slot.seed];
    --left;
  }
}

Drawn Softener::mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const {
  const Walk& walk = walks_[slot.seed];
  const ConstPixels seed = (*seeds_)[slot.seed].pixels;
  Recipe& recipe = *slot.recipe = walk.recipe;
  if (slot.passes > 0) {
    const auto warp = std::ranges::find_if(recipe.steps(), is_warp);
    if (warp != recipe.steps().end()) weaken(*warp, walk.inputs == 0 ? 0 : 0.3, mutator);
    return make_move(Move::kDescend, {}, seed, mutator, random, recipe, image);
  }
  if (random.chance(walk.margin <= 0 ? 0.8 : 0.25)) {
    const float clean = clean_margin(slot.seed);
    weaken(recipe, clean / (clean - std::min(walk.margin, 0.0F)), mutator, random);
    if (const Drawn drawn = mutator.fitted(seed, recipe, image)) return drawn;
    recipe = walk.recipe;
  }
  return make_move(draw_rearrangement(random), {}, seed, mutator, random, recipe, image);
}

void Softener::learn(const Slot& slot) {
  Walk& walk = walks_[slot.seed];
  walk.inputs += slot.inputs();
  walk.stalled += slot.inputs();
  if (!slot.change || slot.recipe->count == 0 ||
      !(score(slot.seed, slot.result.margin, slot.size) < score(slot.seed, walk.margin, walk.size)))
    return;
  walk.recipe = *slot.recipe;
  walk.margin = slot.result.margin;
  walk.size = slot.size;
}

void Softener::save_or_restore(SearchState& state) {
  state.column("recipe", walks_, &Walk::recipe);
  state.column("margin", walks_, &Walk::margin);
  state.column("size", walks_, &Walk::size);
  state.column("mildest", walks_, &Walk::mildest);
  state.column("inputs", walks_, &Walk::inputs);
  state.column("stalled", walks_, &Walk::stalled);
}

}  // namespace nnfuzz
