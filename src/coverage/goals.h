// What a search can climb toward: for each criterion and neuron, how near an input comes to a
// feature that is not covered yet. A goal remembers the nearest approach so far.
#pragma once

#include <optional>
#include <span>
#include <vector>
#include "coverage/criteria.h"

namespace nnfuzz {

// An input came nearer to a goal than any before.
struct Approach {
  uint32_t goal;
  float value;  // what the goal measures
};

enum class Aim : uint8_t {
  kAbove,     // a neuron's range
  kBelow,     // the same
  kSections,  // the emptiest part of that range
  kActive,    // NC's threshold
  kTop,       // the k highest of its layer
  kBottom,    // the k lowest
  kHighest,   // of a layer: any of its neurons, without end
  kLowest,
};

// The aims that serve these criteria, and with `layers` the last two.
std::vector<Aim> aims_for(const std::vector<std::string>& criteria, bool layers);

class CoverageGoals {
 public:
  // A run of goals with one aim.
  struct Group {
    Aim aim;
    uint32_t first;
    uint32_t count;
  };

  // The criteria and the map outlive it.
  CoverageGoals(const std::vector<Aim>& aims, const Criteria& criteria, const CoverageMap& covered);

  const std::vector<Group>& groups() const { return groups_; }
  size_t size() const { return values_.size(); }
  // Of each nearest approach; minus infinity where there has been none.
  std::vector<float>& values() { return values_; }
  const std::vector<float>& values() const { return values_; }

  // Reads the map and the values again, after either has changed.
  void refresh();
  // From any thread. An input that does not pass adds no coverage, so it counts only for layers.
  void find_approaches(std::span<const float> neurons, bool passes,
                       std::vector<Approach>& found) const;
  // By how much it is nearer; if that is above zero, it is the nearest approach from now on.
  float take(const Approach& approach);
  // How far there is still to go, in about a neuron's range; empty if there is nothing to gain.
  std::optional<float> distance(const Group& group, uint32_t goal) const;

  struct Drive {
    uint32_t neuron;
    bool up;
  };
  // The neuron that has to move for the goal, and which way; empty for a goal of a whole layer.
  std::optional<Drive> drive(uint32_t goal) const;

 private:
  const Group& group_of(uint32_t goal) const;
  float nearness(const Group& group, uint32_t goal, float value) const;
  // What each goal of the group measures.
  void measure(Aim aim, std::span<const float> neurons, std::span<float> values) const;

  const Criteria* criteria_;
  const CoverageMap* covered_;
  std::vector<Group> groups_;
  std::vector<float> values_;
  std::vector<float> nearness_;   // of those values
  std::vector<float> per_range_;  // one over each neuron's range
  size_t bands_;                  // into which a neuron's sections are grouped
  std::vector<float> emptiness_;  // of each neuron's bands
};

}  // namespace nnfuzz
