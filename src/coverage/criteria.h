// Turns one input's neuron values into the features that it covers.
#pragma once

#include <span>
#include <vector>

#include "coverage/map.h"
#include "coverage/profile.h"
#include "coverage/space.h"

namespace nnfuzz {

// Pure, and so safe from several threads.
class Criteria {
 public:
  // The profile may be empty if no criterion of the space needs one.
  Criteria(FeatureSpace space, const Profile& profile);

  const FeatureSpace& space() const { return space_; }
  // The profile's ranges; empty without one.
  std::span<const float> min() const { return min_; }
  std::span<const float> max() const { return max_; }

  // Appends the features that the input covers and `known` lacks.
  void find_new(std::span<const float> neurons, const CoverageMap& known,
                std::vector<Feature>& found) const;

 private:
  void find_in_layer(std::span<const float> values, Feature neuron, const CoverageMap& known,
                     std::vector<Feature>& found) const;
  void find_outside(float value, Feature neuron, const CoverageMap& known,
                    std::vector<Feature>& found) const;

  FeatureSpace space_;
  std::vector<float> min_;
  std::vector<float> max_;
  std::vector<float> sections_per_unit_;  // zero for an empty range
};

}  // namespace nnfuzz
