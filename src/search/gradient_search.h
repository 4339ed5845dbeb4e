// Corner search in which some of a seed's turns are descents along the model's gradient.
//
// A gradient says little about a warp of more than a pixel. So a seed tries the warps' corners in
// turn, and after every few a descent sets the light for the most promising. A seed that is near to
// failing first gets a descent with no warp, since that gives the mildest findings.
#pragma once

#include "search/corner_search.h"

namespace nnfuzz {

class GradientSearch : public CornerSearch {
 public:
  explicit GradientSearch(const std::vector<Seed>& seeds);

  Drawn mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const override;
  void learn(std::span<const Slot> slots) override;
  void save_or_restore(SearchState& state) override;

 private:
  // A seed's descents so far, and its tries between them.
  struct Turns {
    uint32_t descents = 0;
    uint32_t warps = 0;        // tried in all
    uint32_t others = 0;       // tries since the last descent
    uint32_t settled = 0;      // descents in a row, with no other try gaining between them
    uint8_t gained = 0;        // whether the last did so well that it is to go on
    Recipe last;               // where it ended
    Recipe next;               // where the next starts, which may be worse than the seed's best
    float promise = INFINITY;  // the margin there
  };

  bool awaits_unwarped(uint32_t seed) const;
  void choose_move(Slot& slot, uint32_t planned, Random& random) const override;
  void learn_descent(const Slot& slot);
  void learn_try(const Slot& slot);

  std::vector<Turns> turns_;
};

}  // namespace nnfuzz
