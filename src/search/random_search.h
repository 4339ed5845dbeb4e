// The unguided baseline: fresh random recipes, shared evenly among the seeds.
#pragma once

#include "search/search.h"

namespace nnfuzz {

class RandomSearch : public SeedSearch {
 public:
  using SeedSearch::SeedSearch;

  void plan(Random& random, std::span<Slot> slots) override {
    const size_t start = random.below(seeds_.size());
    for (size_t i = 0; i < slots.size(); ++i)
      slots[i].seed = (start + i * seeds_.size() / slots.size()) % seeds_.size();
  }

  Drawn mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const override {
    return mutator.fresh(seeds_[slot.seed].pixels, random, *slot.recipe, image);
  }
};

}  // namespace nnfuzz
