// Corner search in which some of a seed's turns are descents along the model's gradient.
//
// A gradient says little about a warp of more than a pixel, so corners choose the warp, and
// descents set the light for it. A seed that is near to failing first gets a descent with no warp,
// since that gives the mildest findings.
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
  // A seed's descents so far.
  struct Turns {
    uint32_t others = 0;   // tries of other moves since the last
    uint32_t settled = 0;  // in a row, with no other move gaining between them
    uint8_t gained = 0;    // whether the last halved the margin
    Recipe last;           // where it ended
  };

  void choose_move(Slot& slot, uint32_t planned, Random& random) const override;

  std::vector<Turns> turns_;
};

}  // namespace nnfuzz
