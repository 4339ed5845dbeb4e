#include "search/boundary_search.h"

#include <algorithm>

namespace nnfuzz {

constexpr size_t kTurn = kFairTries;  // tries that a seed gets at once
constexpr size_t kMostTurns = 4;      // for one unbroken seed in a round, while broken ones wait
constexpr uint32_t kPatience = 150;
// Seeds are served by margin, in units of the seeds' median margin, plus their tries divided by
// this. A smaller value spreads the budget more evenly; a larger one stays longer with near misses.
constexpr float kTriesPerMargin = 2000;
// One turn in this many makes disagreements more confident.
constexpr size_t kDeepeningShare = 10;
// One turn in this many goes to a seed that is not in play yet and has had no try, so that a gate
// does not wait for every seed to be admitted.
constexpr size_t kUntriedShare = 4;

std::span<const uint32_t> BoundarySearch::admitted() const {
  constexpr uint64_t kAtOnce = 1000;
  constexpr uint64_t kBudgetPerWarmUp = 4;
  uint64_t tries = 0;
  uint64_t broken = 0;
  for (const Climb& climber : climbers_) {
    tries += climber.tries;
    broken += climber.broken ? 1 : 0;
  }
  const uint64_t count = broken + std::max(kAtOnce, tries / kBudgetPerWarmUp / (warm_up_ + 1));
  return std::span(by_margin_).first(std::min<uint64_t>(count, by_margin_.size()));
}

void BoundarySearch::fill_queues() {
  constexpr float kFirstOfAll = -1e4F;
  unbroken_.clear();
  broken_.clear();
  untried_.clear();
  const std::span<const uint32_t> in_play = admitted();
  for (const uint32_t seed : std::span(by_margin_).subspan(in_play.size())) {
    const Climb& climber = climbers_[seed];
    if (climber.tries == 0 && !climber.broken) untried_.emplace_back(untried_.size(), seed);
  }
  for (const uint32_t seed : in_play) {
    const Climb& climber = climbers_[seed];
    const auto tries = static_cast<float>(climber.tries);
    if (climber.broken) {
      broken_.emplace_back(nearness(seed) + tries / kTriesPerMargin, seed);
    } else if (climber.tries < warm_up_) {
      unbroken_.emplace_back(kFirstOfAll + tries + std::min(nearness(seed), 4.0F), seed);
    } else {
      unbroken_.emplace_back(nearness(seed) + tries / kTriesPerMargin, seed);
    }
  }
}

void BoundarySearch::plan(Random& /*random*/, std::span<Slot> slots) {
  fill_queues();
  const size_t for_untried = std::min(slots.size() / kTurn / kUntriedShare, untried_.size());
  const size_t turns = (slots.size() + kTurn - 1) / kTurn - for_untried;
  size_t for_unbroken = turns;
  if (!broken_.empty()) {
    for_unbroken -= std::min(turns / kDeepeningShare, broken_.size());
    for_unbroken = std::min(for_unbroken, unbroken_.size() * kMostTurns);
  }
  const auto serve = [&](Queue& queue, size_t count) {
    if (count == 0) return;
    const auto served = queue.begin() + static_cast<ptrdiff_t>(std::min(count, queue.size()));
    std::ranges::nth_element(queue, served);
    std::sort(queue.begin(), served);
    for (size_t turn = 0; turn < count; ++turn) {
      const uint32_t seed = queue[turn % queue.size()].second;
      for (size_t i = 0; i < kTurn && !slots.empty(); ++i, slots = slots.subspan(1))
        slots[0].seed = seed;
    }
  };
  serve(untried_, for_untried);
  serve(unbroken_, for_unbroken);
  serve(broken_, turns - for_unbroken);
}

float BoundarySearch::stride(const Climb& climber, Random& random) const {
  const auto spread = static_cast<float>(1 << random.below(3));
  constexpr float kStride = 0.3F;
  // Two models part ways only in a thin band at the boundary, so steps shrink on the way there.
  return std::clamp(std::fabs(climber.margin) / typical_margin_ * 4, 0.002F, kStride) * spread;
}

Drawn BoundarySearch::mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const {
  const Climb& climber = climbers_[slot.seed];
  const ConstPixels seed = seeds_[slot.seed].pixels;
  if (climber.age < warm_up_) return mutator.fresh(seed, random, *slot.recipe, image);
  *slot.recipe = climber.best;
  return mutator.nudge(seed, stride(climber, random), random, *slot.recipe, image);
}

void BoundarySearch::learn(std::span<const Slot> slots) {
  for (const Slot& slot : slots) climbers_[slot.seed].take(slot);
  // Only now, so that a restarted climb does not take up the old one's other tries of this round.
  for (const Slot& slot : slots) {
    Climb& climber = climbers_[slot.seed];
    if (climber.margin < -kConfidentGap || climber.stalled > kPatience) restart(climber);
  }
}

}  // namespace nnfuzz
