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

// How far a mutant is from its seed, in grey levels. `change` is its Drawn, which adds half again,
// since a change of light hides more than a warp that is as far from the seed.
double change_size(ConstPixels image, ConstPixels seed, uint64_t change);
// That size as a Finding's rank. It is on the scale of a squared distance, as in runs that do not
// soften, so that the two kinds can be merged.
inline double rank_of_size(double size, size_t values) {
  return size * size * static_cast<double>(values);
}

class Softener {
 public:
  // With `descends`, some of its tries take gradient steps.
  Softener(const std::vector<Seed>& seeds, bool descends)
      : seeds_(&seeds), descends_(descends), walks_(seeds.size()) {}

  // Hears of every finding that is kept, and of the stored ones when a run is resumed.
  void found(uint32_t seed, const Finding& finding);

  // Plans the first slots of a climbing search's round, and returns how many. Their share grows
  // with the `inputs` that the run has had.
  size_t plan(std::span<Slot> slots, uint64_t inputs) const;
  // Takes over some of the slots that a search has planned.
  void claim(std::span<Slot> slots) const;
  Drawn mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const;
  // Whether a failing try of its own is worth keeping as a finding.
  bool is_milder(const Slot& slot) const { return slot.size < walks_[slot.seed].mildest; }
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
  void take(Slot& slot, uint32_t planned) const;
  // Lower is better.
  double score(uint32_t seed, float margin, double size) const;
  float clean_margin(uint32_t seed) const;

  const std::vector<Seed>* seeds_;
  bool descends_;
  std::vector<Walk> walks_;
  std::set<std::pair<uint32_t, int32_t>> answers_;  // the seeds, with each wrong answer met
};

}  // namespace nnfuzz
