// Margin search for a disagreement: for each seed, a climb in ever smaller steps toward the
// decision boundary, where two models part ways. The budget goes to the unbroken seeds that are
// nearest to it.
#pragma once

#include <utility>

#include "search/margin_search.h"

namespace nnfuzz {

class BoundarySearch : public MarginSearch<Climb> {
 public:
  // A climb toward a disagreement goes on past it until that is confident. `warm_up` is
  // the number of fresh recipes that a climb starts from, and that every seed gets at first.
  BoundarySearch(const std::vector<Seed>& seeds, uint32_t warm_up)
      : MarginSearch(seeds), warm_up_(warm_up) {}

  void margin_moved(uint32_t seed) override { restart(climbers_[seed]); }

  void plan(Random& random, std::span<Slot> slots) override;
  Drawn mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const override;
  void learn(std::span<const Slot> slots) override;

 private:
  using Queue = std::vector<std::pair<float, uint32_t>>;  // urgency, lowest first, and seed

  static void restart(Climb& climb) { climb = {.tries = climb.tries, .broken = climb.broken}; }
  // The seeds in play, weakest first. Warming up all of a large set would use up the budget.
  std::span<const uint32_t> admitted() const;
  void fill_queues();
  float stride(const Climb& climber, Random& random) const;

  uint32_t warm_up_;
  Queue unbroken_;
  Queue broken_;
  Queue untried_;
};

}  // namespace nnfuzz
