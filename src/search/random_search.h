// The unguided baseline: fresh random recipes, shared evenly among the seeds.
#pragma once

#include "search/search.h"

namespace nnfuzz {

class RandomSearch : public Search {
 public:
  explicit RandomSearch(const std::vector<Seed>& seeds) : seeds_(&seeds) {}

  void plan(Random& random, std::span<Slot> slots) override {
    const size_t start = random.below(seeds_->size());
    for (size_t i = 0; i < slots.size(); ++i) {
      slots[i].seed = (start + i * seeds_->size() / slots.size()) % seeds_->size();
      slots[i].expected = (*seeds_)[slots[i].seed].label();
    }
  }

  void make(Mutator& mutator, std::span<Slot> slots, Pixels images) const override {
    const size_t size = images.size() / slots.size();
    for (size_t i = 0; i < slots.size(); ++i) {
      Random random(slots[i].key);
      slots[i].change = mutator.fresh((*seeds_)[slots[i].seed].pixels, random, *slots[i].recipe,
                                      images.subspan(i * size, size));
    }
  }

 private:
  const std::vector<Seed>* seeds_;
};

}  // namespace nnfuzz
