#include "search/boundary_search.h"

#include <algorithm>
#include <numeric>

namespace nnfuzz {
namespace {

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

}  // namespace

BoundarySearch::BoundarySearch(const std::vector<Seed>& seeds, uint32_t warm_up)
    : seeds_(&seeds),

      warm_up_(warm_up),
      climbers_(seeds.size()) {
  const auto gap = [&](uint32_t seed) { return seeds[seed].predictions.main().gap; };
  by_margin_.resize(seeds.size());
  std::iota(by_margin_.begin(), by_margin_.end(), 0);
  std::ranges::stable_sort(by_margin_, {}, gap);
  if (const float median = gap(by_margin_[seeds.size() / 2]); median > 0) typical_margin_ = median;
}

std::span<const uint32_t> BoundarySearch::admitted() const {
  constexpr uint64_t kAtOnce = 1000;
  constexpr uint64_t kBudgetPerWarmUp = 4;
  uint64_t tries = 0;
  uint64_t broken = 0;
  for (const Climber& climber : climbers_) {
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
    const Climber& climber = climbers_[seed];
    if (climber.tries == 0 && !climber.broken) untried_.emplace_back(untried_.size(), seed);
  }
  for (const uint32_t seed : in_play) {
    const Climber& climber = climbers_[seed];
    const auto tries = static_cast<float>(climber.tries);
    const float own_margin = (*seeds_)[seed].predictions.main().gap;
    const float nearness = std::min(climber.margin, own_margin) / typical_margin_;
    if (climber.broken) {
      broken_.emplace_back(nearness + tries / kTriesPerMargin, seed);
    } else if (climber.tries < warm_up_) {
      unbroken_.emplace_back(kFirstOfAll + tries + std::min(nearness, 4.0F), seed);
    } else {
      unbroken_.emplace_back(nearness + tries / kTriesPerMargin, seed);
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
      for (size_t i = 0; i < kTurn && !slots.empty(); ++i, slots = slots.subspan(1)) {
        slots[0].seed = seed;
        slots[0].expected = (*seeds_)[seed].label();
      }
    }
  };
  serve(untried_, for_untried);
  serve(unbroken_, for_unbroken);
  serve(broken_, turns - for_unbroken);
}

float BoundarySearch::stride(const Climber& climber, Random& random) const {
  const auto spread = static_cast<float>(1 << random.below(3));
  constexpr float kStride = 0.3F;
  // Two models part ways only in a thin band at the boundary, so steps shrink on the way there.
  return std::clamp(std::fabs(climber.margin) / typical_margin_ * 4, 0.002F, kStride) * spread;
}

void BoundarySearch::make(Mutator& mutator, std::span<Slot> slots, Pixels images) const {
  const size_t size = images.size() / slots.size();
  for (size_t i = 0; i < slots.size(); ++i) {
    Slot& slot = slots[i];
    const Climber& climber = climbers_[slot.seed];
    const ConstPixels seed = (*seeds_)[slot.seed].pixels;
    const Pixels image = images.subspan(i * size, size);
    Random random(slot.key);
    if (climber.age < warm_up_) {
      slot.change = mutator.fresh(seed, random, *slot.recipe, image);
    } else {
      *slot.recipe = climber.best;
      slot.change = mutator.nudge(seed, stride(climber, random), random, *slot.recipe, image);
    }
  }
}

void BoundarySearch::learn(std::span<const Slot> slots) {
  for (const Slot& slot : slots) {
    Climber& climber = climbers_[slot.seed];
    const float margin = slot.change ? slot.result.margin : INFINITY;
    ++climber.tries;
    ++climber.age;
    climber.stalled = margin < climber.margin ? 0 : climber.stalled + 1;
    // Taking equals too lets a climb cross the flat ground that saturated scores make.
    if (slot.change && margin <= climber.margin) {
      climber.best = *slot.recipe;
      climber.margin = margin;
    }
  }
  // Only now, so that a restarted climb does not take up the old one's other tries of this round.
  for (const Slot& slot : slots) {
    Climber& climber = climbers_[slot.seed];
    if (climber.margin < -kConfidentGap || climber.stalled > kPatience) climber.restart();
  }
}

void BoundarySearch::save(SearchState& state) const {
  state.put("best", climbers_, &Climber::best);
  state.put("margin", climbers_, &Climber::margin);
  state.put("tries", climbers_, &Climber::tries);
  state.put("age", climbers_, &Climber::age);
  state.put("stalled", climbers_, &Climber::stalled);
}

bool BoundarySearch::restore(const SearchState& state) {
  return state.get("best", climbers_, &Climber::best) &&
         state.get("margin", climbers_, &Climber::margin) &&
         state.get("tries", climbers_, &Climber::tries) &&
         state.get("age", climbers_, &Climber::age) &&
         state.get("stalled", climbers_, &Climber::stalled);
}

}  // namespace nnfuzz
