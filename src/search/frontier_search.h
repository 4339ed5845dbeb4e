// Coverage search that climbs. Each goal has a champion: the recipe that has come nearest to it.
// A round changes the champions of the nearest goals, and every result may become the champion of
// any goal.
//
// Champions are shared between goals, so there are never more of them than goals.
#pragma once

#include <memory>
#include "search/search.h"

namespace nnfuzz {

class FrontierSearch : public SeedSearch {
 public:
  // `layer_share` of the climbs go to the goals of whole layers, if there are others too. With
  // `descends`, a turn of a neuron's goal may begin with a step along that neuron's gradient.
  FrontierSearch(const std::vector<Seed>& seeds, CoverageGoals goals, double layer_share,
                 bool descends);

  void plan(Random& random, std::span<Slot> slots) override;
  Drawn mutate(Mutator& mutator, Slot& slot, Random& random, Pixels image) const override;
  void watch(Slot& slot, std::span<const float> neurons) const override;
  void learn(std::span<const Slot> slots) override;
  void save_or_restore(SearchState& state) override;

 private:
  struct Champion {
    uint32_t seed = 0;
    Recipe recipe;
  };
  struct GoalClimb {
    std::shared_ptr<const Champion> champion;
    uint32_t tries = 0;
  };

  // The goals to climb toward in this round, in the order of their turns.
  std::vector<uint32_t> choose_goals(size_t turns, Random& random) const;
  std::vector<uint32_t> nearest(bool of_layers, size_t turns) const;
  void aim(Slot& slot, bool first, std::span<const uint32_t> chosen, Random& random) const;
  uint32_t other_seed(uint32_t seed, Random& random) const;

  CoverageGoals goals_;
  double layer_share_;
  bool descends_;
  std::vector<GoalClimb> climbs_;       // one for each goal
  std::array<uint64_t, 1> explored_{};  // random recipes so far
  MoveChooser chooser_;
};

}  // namespace nnfuzz
