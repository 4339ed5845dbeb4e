// What the two margin searches share: each seed has a climb, toward a lower margin.
#pragma once

#include <algorithm>
#include <numeric>

#include "search/search.h"

namespace nnfuzz {

struct Climb {
  Recipe best;
  float margin = INFINITY;  // for the best recipe
  uint32_t tries = 0;
  uint32_t age = 0;      // tries since the last restart
  uint32_t stalled = 0;  // tries since the last gain
  bool broken = false;

  // Counts a try, and returns whether it is now the best.
  bool take(const Slot& slot) {
    const float reached = slot.change ? slot.result.margin : INFINITY;
    tries += slot.mutants();
    ++age;
    stalled = reached < margin ? 0 : stalled + 1;
    // Taking equals too lets a climb cross the flat ground that saturated scores make.
    if (!slot.change || !(reached <= margin)) return false;
    best = *slot.recipe;
    margin = reached;
    return true;
  }
};

template <std::derived_from<Climb> Climber>
class MarginSearch : public SeedSearch {
 public:
  explicit MarginSearch(const std::vector<Seed>& seeds)
      : SeedSearch(seeds), climbers_(seeds.size()), by_margin_(seeds.size()) {
    std::iota(by_margin_.begin(), by_margin_.end(), 0);
    std::ranges::stable_sort(by_margin_, {}, [&](uint32_t seed) { return clean_margin(seed); });
    if (const float median = clean_margin(by_margin_[seeds.size() / 2]); median > 0)
      typical_margin_ = median;
  }

  void seed_broke(uint32_t seed) override { climbers_[seed].broken = true; }
  void save_or_restore(SearchState& state) override {
    state.column("best", climbers_, &Climb::best);
    state.column("margin", climbers_, &Climb::margin);
    state.column("tries", climbers_, &Climb::tries);
    state.column("age", climbers_, &Climb::age);
    state.column("stalled", climbers_, &Climb::stalled);
  }

 protected:
  float clean_margin(uint32_t seed) const { return seeds_[seed].predictions.main().gap; }
  float lowest_margin(uint32_t seed) const {
    return std::min(climbers_[seed].margin, clean_margin(seed));
  }
  // That, over the typical one.
  float nearness(uint32_t seed) const { return lowest_margin(seed) / typical_margin_; }

  std::vector<Climber> climbers_;
  std::vector<uint32_t> by_margin_;
  float typical_margin_ = 1;
};

}  // namespace nnfuzz
