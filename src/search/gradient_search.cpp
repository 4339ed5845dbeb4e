#include "search/gradient_search.h"

namespace nnfuzz {
namespace {

// Gradients bring far seeds within reach, so margins count for less than without them. Descents are
// expensive, so each seed's five guaranteed tries are postponed.
constexpr Sharing kSharing = {.margin_weight = 2.5F, .fair_after = 10};
// These two are margins over the typical one. A seed under the first begins with a descent that has
// no warp, and that goes on if it ends under the second.
constexpr float kNear = 1.15F;
constexpr float kNearlyBroken = 0.15F;
constexpr uint32_t kFirstPasses = 6;
constexpr uint32_t kLaterPasses = 2;
// Other tries between two descents. The gap grows by one with each descent, until a try gains.
constexpr uint32_t kTriesBetween = 3;
constexpr float kFirstStride = 1.2F;
constexpr float kOnwardStride = 0.4F;
// After so many warps, half of those tries are the corner search's own, and all once a climb
// stalls.
constexpr uint32_t kWarpsFirst = 10;

}  // namespace

GradientSearch::GradientSearch(const std::vector<Seed>& seeds)
    : CornerSearch(seeds, kSharing), turns_(seeds.size()) {}

bool GradientSearch::awaits_unwarped(uint32_t seed) const {
  return turns_[seed].descents == 0 && clean_margin(seed) <= kNear * typical_margin_;
}

void GradientSearch::choose_move(Slot& slot, uint32_t planned, Random& random) const {
  const CornerClimb& climber = climbers_[slot.seed];
  const Turns& turns = turns_[slot.seed];
  const bool is_first = awaits_unwarped(slot.seed);
  const bool is_due =
      is_first || turns.gained != 0 || turns.others >= kTriesBetween + turns.settled;
  slot.choice = slot.seed + turns.warps + planned;
  if (is_due && planned == 0) {
    slot.move = Move::kDescend;
    slot.passes = is_first ? kFirstPasses : kLaterPasses;
    slot.stride = turns.gained != 0 ? kOnwardStride : kFirstStride;
    slot.objective = {seeds_[slot.seed].label()};
  } else if (turns.warps >= kWarpsFirst &&
             (climber.stalled > 2 * kWarpsFirst || random.chance(0.5))) {
    CornerSearch::choose_move(slot, planned, random);
  } else {
    slot.move = climber.best.count == 0 ? Move::kBorrow : Move::kFlipWarp;
  }
}

Drawn GradientSearch::mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const {
  const ConstPixels seed = seeds_[slot.seed].pixels;
  const Turns& turns = turns_[slot.seed];
  if (slot.move == Move::kDescend) {
    // Speckles have no slope, so the light goes on from that of the last descent.
    *slot.recipe =
        turns.next.has(is_sparse) ? CornerDraws::crossed(turns.next, turns.last) : turns.next;
    if (awaits_unwarped(slot.seed)) *slot.recipe = {};
    return make_move(slot.move, {}, seed, mutator, random, *slot.recipe, image);
  }
  if (slot.move == Move::kFlipWarp) {
    *slot.recipe = climbers_[slot.seed].best;
    if (mutator.corners().take_warp(slot.choice, *slot.recipe)) {
      if (const Drawn drawn = mutator.fitted(seed, *slot.recipe, image)) return drawn;
    }
  }
  return CornerSearch::mutate(mutator, slot, random, image);
}

void GradientSearch::learn_descent(const Slot& slot) {
  Turns& turns = turns_[slot.seed];
  const float reached = slot.change ? slot.result.margin : INFINITY;
  const float start = std::min(turns.promise, clean_margin(slot.seed));
  const bool nearly =
      !slot.recipe->has(is_warp) && turns.settled < 2 && reached < kNearlyBroken * typical_margin_;
  const bool gained = nearly || reached < std::min(start / 2, lowest_margin(slot.seed));
  turns = {.descents = turns.descents + 1,
           .warps = turns.warps,
           .settled = turns.settled + 1,
           .gained = static_cast<uint8_t>(gained),
           .last = *slot.recipe,
           .next = *slot.recipe,
           .promise = gained ? reached : INFINITY};
}

void GradientSearch::learn_try(const Slot& slot) {
  Turns& turns = turns_[slot.seed];
  const float reached = slot.change ? slot.result.margin : INFINITY;
  ++turns.others;
  turns.warps += slot.move == Move::kFlipWarp ? 1 : 0;
  if (reached < lowest_margin(slot.seed)) turns.settled = 0;
  // A try that only repeats the best is no new start.
  if (reached < turns.promise && reached != lowest_margin(slot.seed)) {
    turns.next = *slot.recipe;
    turns.promise = reached;
  }
}

void GradientSearch::learn(std::span<const Slot> slots) {
  // Descents go first, since each clears the tries before it.
  for (const Slot& slot : slots) {
    if (slot.move == Move::kDescend) learn_descent(slot);
  }
  for (const Slot& slot : slots) {
    if (slot.move != Move::kDescend) learn_try(slot);
  }
  // A failure starts a new climb.
  for (const Slot& slot : slots) {
    Turns& turns = turns_[slot.seed];
    if (slot.change && slot.result.failure)
      turns = {.descents = turns.descents, .warps = turns.warps};
  }
  CornerSearch::learn(slots);
}

void GradientSearch::save_or_restore(SearchState& state) {
  CornerSearch::save_or_restore(state);
  state.column("descents", turns_, &Turns::descents);
  state.column("warps", turns_, &Turns::warps);
  state.column("others", turns_, &Turns::others);
  state.column("settled", turns_, &Turns::settled);
  state.column("gained", turns_, &Turns::gained);
  state.column("last", turns_, &Turns::last);
  state.column("next", turns_, &Turns::next);
  state.column("promise", turns_, &Turns::promise);
}

}  // namespace nnfuzz
