// Margin search for a wrong label: for each seed, a climb among the corners of the ranges.
//
// A seed's first tries are whole recipes, mostly those that did most for other seeds. Its later
// ones flip parts of its best. So the strategy follows from the tries that a seed gets, and a short
// run is still a prefix of a long one. Corners are harsh, so tries that would do little for the
// seeds that hold go to making findings milder.
#pragma once

#include <map>
#include "search/margin_search.h"

namespace nnfuzz {

struct CornerClimb : Climb {
  // A recipe that breaks a seed is then made milder by the last two in turn.
  enum Phase : uint8_t {
    kClimbing,
    kWeakened,  // its steps have just been weakened, and it is yet to be tried so
    kRefining,  // it passes at this strength, and its field is being improved
  };
  Recipe lent;     // the best of all its climbs, for other seeds to try
  float drop = 0;  // by which that lowered its margin
  uint8_t phase = kClimbing;

  void restart() { *this = {{.tries = tries, .broken = broken}, lent, drop}; }
};

class CornerSearch : public MarginSearch<CornerClimb> {
 public:
  explicit CornerSearch(const std::vector<Seed>& seeds);

  void margin_moved(uint32_t seed) override;
  void plan(Random& random, std::span<Slot> slots) override;
  Drawn mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const override;
  void learn(std::span<const Slot> slots) override;
  void save_or_restore(SearchState& state) override;

 private:
  using enum CornerClimb::Phase;

  // Lowest first. `planned` are its tries in this round so far.
  float urgency(uint32_t seed, uint32_t planned) const;
  uint32_t choose_donor(uint32_t seed, Random& random) const;

  void climb(const Slot& slot);
  static void end_turn(CornerClimb& climber, bool failed);

  std::map<int32_t, std::vector<uint32_t>> by_label_;
  MoveChooser chooser_;
};

}  // namespace nnfuzz
