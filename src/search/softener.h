// Makes findings milder, whichever search found them.
//
// For each broken seed it walks along the model's boundary: it weakens a recipe that fails, and
// rearranges one that passes until that fails again. It takes over tries that a search has planned
// for broken seeds, so the other seeds get the same tries as without it. A climbing search plans
// none of those, and yields a share of its round instead.
#pragma once

#include <set>

#include "search/search.h"

namespace nnfuzz {

class Softener {
 public:
  // With `descends`, some of its tries take gradient steps.
  Softener(const std::vector<Seed>& seeds, bool descends)
      : seeds_(&seeds), descends_(descends), walks_(seeds.size()) {}

  // How far a mutant is from its seed, in grey levels. `change` is its Drawn.
  double size_of(uint32_t seed, double squared_distance, uint64_t change) const;

  // Hears of every finding that is kept, and of the stored ones when a run is resumed.
  void found(uint32_t seed, const Finding& finding);

  // Plans the first slots of a climbing search's round, and returns how many. Their share grows
  // with the `inputs` that the run has had.
  size_t plan(std::span<Slot> slots, uint64_t inputs) const;
  // Takes over some of the slots that a search has planned, at no more cost.
  void claim(std::span<Slot> slots) const;
  Drawn mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const;
  // Whether a failing try of its own is to be a finding.
  bool is_worth_keeping(const Slot& slot) const {
    return slot.size < walks_[slot.seed].mildest || slot.result.failure == FindingKind::kNonFinite;
  }
  void learn(const Slot& slot);

  void save_or_restore(SearchState& state);

 private:
  struct Walk {
    Recipe recipe;  // where it stands, which may pass
    float margin = 0;
    double size = 0;
    double mildest = 0;  // the size of its mildest finding
    uint32_t inputs = 0;
    uint32_t stalled = 0;  // inputs since that became clearly milder
  };

  bool is_open(uint32_t seed) const;
  void take(Slot& slot, bool may_descend) const;
  // Lower is better.
  double score(uint32_t seed, float margin, double size) const;
  float clean_margin(uint32_t seed) const;

  const std::vector<Seed>* seeds_;
  bool descends_;
  std::vector<Walk> walks_;
  std::set<std::pair<uint32_t, int32_t>> answers_;  // the seeds, with each wrong answer met
};

}  // namespace nnfuzz
