// Margin search for a wrong label: for each seed, a climb among the corners of the ranges.
//
// A seed's first tries are whole recipes, mostly those that did most for other seeds. Its later
// ones flip parts of its best. So the strategy follows from the tries that a seed gets, and a short
// run is still a prefix of a long one. Corners are harsh, so tries that would do little for the
// seeds that hold go to making findings milder.
#pragma once

#include <map>
#include "search/search.h"

namespace nnfuzz {

class CornerSearch : public Search {
 public:
  explicit CornerSearch(const std::vector<Seed>& seeds);

  void seed_broke(uint32_t seed) override { climbers_[seed].broken = true; }
  void margin_moved(uint32_t seed) override;
  void plan(Random& random, std::span<Slot> slots) override;
  void make(Mutator& mutator, std::span<Slot> slots, Pixels images) const override;
  void learn(std::span<const Slot> slots) override;
  void save(SearchState& state) const override;
  bool restore(const SearchState& state) override;

 private:
  // A recipe that breaks a seed is then made milder by the last two in turn.
  enum Phase : uint8_t {
    kClimbing,
    kWeakened,  // its steps have just been weakened, and it is yet to be tried so
    kRefining,  // it passes at this strength, and its field is being improved
  };

  struct Climber {
    Recipe best;
    float margin = INFINITY;  // the verdict's, for the best recipe
    uint32_t tries = 0;
    uint32_t age = 0;      // tries since the last restart
    uint32_t stalled = 0;  // tries since the last gain
    Recipe lent;           // the best of all its climbs, for other seeds to try
    float drop = 0;        // by which that lowered its margin
    bool broken = false;
    uint8_t phase = kClimbing;

    void restart() { *this = {.tries = tries, .lent = lent, .drop = drop, .broken = broken}; }
  };

  float clean_margin(uint32_t seed) const { return (*seeds_)[seed].predictions.main().gap; }
  // Lowest first. `planned` are its tries in this round so far.
  float urgency(uint32_t seed, uint32_t planned) const;
  uint32_t choose_donor(uint32_t seed, Random& random) const;

  void climb(const Slot& slot);
  static void end_turn(Climber& climber, bool failed);

  const std::vector<Seed>* seeds_;
  float typical_margin_ = 1;
  std::vector<Climber> climbers_;
  std::vector<uint32_t> by_margin_;
  std::map<int32_t, std::vector<uint32_t>> by_label_;
  MoveChooser chooser_;
  std::vector<std::pair<uint32_t, bool>>
      turns_;  // of a round: each try's seed, and whether it held
};

}  // namespace nnfuzz
