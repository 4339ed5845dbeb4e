// Margin search for a disagreement: for each seed, a climb in ever smaller steps toward the
// decision boundary, where two models part ways. The budget goes to the unbroken seeds that are
// nearest to it.
#pragma once

#include <cmath>
#include <utility>

#include "search/search.h"

namespace nnfuzz {

class BoundarySearch : public Search {
 public:
  // A climb toward a disagreement goes on past it until that is confident. `warm_up` is
  // the number of fresh recipes that a climb starts from, and that every seed gets at first.
  BoundarySearch(const std::vector<Seed>& seeds, uint32_t warm_up);

  void seed_broke(uint32_t seed) override { climbers_[seed].broken = true; }
  void margin_moved(uint32_t seed) override { climbers_[seed].restart(); }

  void plan(Random& random, std::span<Slot> slots) override;
  void make(Mutator& mutator, std::span<Slot> slots, Pixels images) const override;
  void learn(std::span<const Slot> slots) override;
  void save(SearchState& state) const override;
  bool restore(const SearchState& state) override;

 private:
  struct Climber {
    Recipe best;
    float margin = INFINITY;  // the verdict's, for the best recipe
    uint32_t tries = 0;
    uint32_t age = 0;      // tries since the last restart
    uint32_t stalled = 0;  // tries since the last gain
    bool broken = false;

    void restart() { *this = {.tries = tries, .broken = broken}; }
  };
  using Queue = std::vector<std::pair<float, uint32_t>>;  // urgency, lowest first, and seed

  // The seeds in play, weakest first. Warming all of a large set up would leave nothing to climb
  // with.
  std::span<const uint32_t> admitted() const;
  void fill_queues();
  float stride(const Climber& climber, Random& random) const;

  const std::vector<Seed>* seeds_;
  uint32_t warm_up_;
  float typical_margin_ = 1;
  std::vector<Climber> climbers_;
  std::vector<uint32_t> by_margin_;
  Queue unbroken_;
  Queue broken_;
  Queue untried_;
};

}  // namespace nnfuzz
