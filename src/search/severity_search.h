// Margin search over real conditions: for each seed, the mildest one or two that break it.
//
// An unbroken seed gets conditions at the cap: first alone, then beside the one that came nearest.
// A broken one has its recipe weakened by bisection, and then meets other conditions that are
// milder still. Conditions are drawn by how often they have broken any seed.
#pragma once

#include <cmath>
#include <vector>

#include "search/search.h"
#include "transform/condition_draws.h"

namespace nnfuzz {

class SeveritySearch : public SeedSearch {
 public:
  SeveritySearch(const std::vector<Seed>& seeds, const MutationSettings& settings);

  void plan(Random& random, std::span<Slot> slots) override;
  Drawn mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const override;
  void learn(std::span<const Slot> slots) override;
  void save_or_restore(SearchState& state) override;

 private:
  struct Progress {
    Recipe best;  // the mildest that breaks it, or else the nearest to breaking it
    float margin = INFINITY;
    uint32_t tries = 0;
    uint8_t broken = 0;
    // The highest severity at which `best`, weakened, was seen to pass; and its margin there.
    int32_t holds = 0;
    float holding_margin = 0;
    uint64_t met = 0;  // a bit for each condition that it has had; cleared once it has had all
  };
  struct Record {
    uint32_t tries = 0;
    uint32_t breaks = 0;
  };

  Step draw(const Progress& progress, int severity, Random& random) const;
  Recipe attack(const Progress& progress, Random& random) const;
  Recipe weaken(const Progress& progress, Random& random) const;
  Recipe rival(const Progress& progress, Random& random) const;
  void learn(const Slot& slot);

  ConditionDraws draws_;
  std::vector<Progress> progress_;
  std::vector<Record> records_;  // one for each condition
};

}  // namespace nnfuzz
