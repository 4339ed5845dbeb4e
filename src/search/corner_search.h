// Margin search for a wrong label: for each seed, a climb among the corners of the ranges.
//
// A seed's first tries are whole recipes, mostly those that did most for other seeds. Its later
// ones flip parts of its best. So the strategy follows from the tries that a seed gets, and a short
// run is still a prefix of a long one.
#pragma once

#include <map>
#include "search/margin_search.h"

namespace nnfuzz {

struct CornerClimb : Climb {
  Recipe lent;     // the best of all its climbs, for other seeds to try
  float drop = 0;  // by which that lowered its margin

  void restart() { *this = {{.tries = tries, .broken = broken}, lent, drop}; }
};

// How seeds share a budget.
struct Sharing {
  // A seed's urgency is the log2 of its tries, plus this times its margin over the typical one.
  // Without gradients, 5 to 10 does well on LeNet-5 and ResNet-18; at 2, far seeds waste tries.
  float margin_weight = 8;
  // Once seeds have had so many tries on average, those that lack their fair tries go first.
  uint32_t fair_after = 0;
};

class CornerSearch : public MarginSearch<CornerClimb> {
 public:
  explicit CornerSearch(const std::vector<Seed>& seeds, Sharing sharing = {});

  bool yields_to_softening() const override { return true; }
  void margin_moved(uint32_t seed) override;
  void plan(Random& random, std::span<Slot> slots) override;
  Drawn mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const override;
  void learn(std::span<const Slot> slots) override;
  void save_or_restore(SearchState& state) override;

 protected:
  // `planned` are the seed's inputs in this round so far.
  virtual void choose_move(Slot& slot, uint32_t planned, Random& random) const;

 private:
  // Lowest first.
  float urgency(uint32_t seed, uint32_t planned, bool fair) const;
  uint32_t choose_donor(uint32_t seed, Random& random) const;

  void climb(const Slot& slot);

  Sharing sharing_;
  std::map<int32_t, std::vector<uint32_t>> by_label_;
  MoveChooser chooser_;
};

}  // namespace nnfuzz
