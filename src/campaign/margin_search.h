// Margin search: for each seed, a hill climb on a recipe's parameters toward a failure. The budget
// goes to the unbroken seeds that are nearest to breaking.
#pragma once

#include <cmath>
#include <utility>

#include "campaign/search.h"

namespace nnfuzz {

class MarginSearch : public Search {
 public:
  // With `differential`, a climb goes on past a disagreement until that is confident. `warm_up` is
  // the number of fresh recipes that a climb starts from, and that every seed gets at first.
  MarginSearch(const std::vector<Seed>& seeds, bool differential, uint32_t warm_up);

  // For a seed that another search broke, or that fails as it is.
  void mark_broken(uint32_t seed) { climbers_[seed].broken = true; }

  void plan(Random& random, std::span<Slot> slots) override;
  void make(Mutator& mutator, std::span<Slot> slots, Pixels images) const override;
  void learn(std::span<const Slot> slots) override;
  std::string save() const override;
  bool restore(std::string_view bytes) override;

 private:
  struct Climber {
    Recipe best;
    float distance = INFINITY;  // the verdict's, for the best recipe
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
  bool differential_;
  uint32_t warm_up_;
  float typical_margin_ = 1;
  std::vector<Climber> climbers_;
  std::vector<uint32_t> by_margin_;
  Queue unbroken_;
  Queue broken_;
};

}  // namespace nnfuzz
