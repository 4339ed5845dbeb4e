#include "search/gradient_search.h"

namespace nnfuzz {
namespace {

// Lower than without gradients, which bring far seeds within reach.
constexpr float kWeightOfMargin = 4.5F;
constexpr uint32_t kFirstPasses = 3;
constexpr uint32_t kLaterPasses = 2;
// Tries of other moves between two descents. Descents grow rarer and shorter in stride for as long
// as those moves gain nothing.
constexpr uint32_t kTriesBetween = 3;
constexpr float kFirstStride = 1.2F;
constexpr float kStrideDecay = 0.7F;

}  // namespace

GradientSearch::GradientSearch(const std::vector<Seed>& seeds)
    : CornerSearch(seeds, kWeightOfMargin), turns_(seeds.size()) {}

void GradientSearch::choose_move(Slot& slot, uint32_t planned, Random& random) const {
  const bool is_first = climbers_[slot.seed].tries == 0;
  const Turns& turns = turns_[slot.seed];
  const bool is_due =
      is_first ? nearness(slot.seed) <= 1
               : turns.gained != 0 || turns.others >= kTriesBetween * (1 + turns.settled);
  if (planned > 0 || !is_due) return CornerSearch::choose_move(slot, planned, random);
  slot.move = Move::kDescend;
  slot.passes = is_first ? kFirstPasses : kLaterPasses;
  slot.stride = kFirstStride / (1 + kStrideDecay * static_cast<float>(turns.settled));
  slot.objective = {seeds_[slot.seed].label()};
}

Drawn GradientSearch::mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const {
  if (slot.move != Move::kDescend) return CornerSearch::mutate(mutator, slot, random, image);
  const Recipe& best = climbers_[slot.seed].best;
  // Speckles have no slope, so the light goes on from that of the last descent.
  *slot.recipe = best.has(is_sparse) ? CornerDraws::crossed(best, turns_[slot.seed].last) : best;
  return make_move(slot.move, {}, seeds_[slot.seed].pixels, mutator, random, *slot.recipe, image);
}

void GradientSearch::learn(std::span<const Slot> slots) {
  for (const Slot& slot : slots) {
    Turns& turns = turns_[slot.seed];
    const float before = std::min(climbers_[slot.seed].margin, clean_margin(slot.seed));
    const float reached = slot.change ? slot.result.margin : INFINITY;
    if (slot.move == Move::kDescend) {
      turns = {0, turns.settled + 1, static_cast<uint8_t>(reached < before / 2), *slot.recipe};
    } else {
      ++turns.others;
      if (reached < before) turns.settled = 0;
    }
  }
  CornerSearch::learn(slots);
}

void GradientSearch::save_or_restore(SearchState& state) {
  CornerSearch::save_or_restore(state);
  state.column("others", turns_, &Turns::others);
  state.column("settled", turns_, &Turns::settled);
  state.column("last", turns_, &Turns::last);
  state.column("gained", turns_, &Turns::gained);
}

}  // namespace nnfuzz
