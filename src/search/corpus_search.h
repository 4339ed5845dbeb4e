// DeepHunter's search: a schedule picks parents, which get mutations by their potential.
#pragma once

#include "search/schedules.h"
#include "search/search.h"
#include "transform/mutation.h"

namespace nnfuzz {

// Shares `total` out in proportion to the potentials.
void share_out(std::span<const double> potentials, size_t total, std::vector<size_t>& shares);

class CorpusSearch : public Search {
 public:
  CorpusSearch(const std::vector<Seed>& seeds, Constraint constraint, Schedule schedule)
      : seeds_(&seeds), constraint_(constraint), schedule_(schedule) {}

  // The seeds come first, in their order.
  void add_parent(uint32_t seed, const Recipe& recipe, uint64_t change) override;

  void plan(Random& random, std::span<Slot> slots) override;
  void make(Mutator& mutator, std::span<Slot> slots, Pixels images) const override;
  void save_or_restore(SearchState& state) override;

 private:
  struct Parent {
    uint64_t start;  // of its recipe in recipes_
    uint32_t seed;
    float potential;
  };
  Recipe recipe_of(uint32_t parent) const;
  uint32_t choose_parent(Random& random);

  const std::vector<Seed>* seeds_;
  Constraint constraint_;
  Schedule schedule_;
  std::vector<Parent> parents_;
  std::string recipes_;       // encoded, which takes a fifth of the memory
  std::string times_fuzzed_;  // a byte a parent
  size_t seeds_served_ = 0;
  std::vector<uint32_t> chosen_;
  std::vector<double> potentials_;
  std::vector<size_t> shares_;
};

}  // namespace nnfuzz
