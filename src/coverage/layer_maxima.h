// Keeps each layer's highest neuron value, with the image that gave it.
#pragma once

#include <span>
#include <vector>
#include "coverage/criteria.h"
#include "coverage/goals.h"
#include "record/headroom.h"

namespace nnfuzz {

class LayerMaxima {
 public:
  // Goes on from `stored`, unless that is empty. Without a profile it keeps nothing.
  LayerMaxima(const Criteria& criteria, Headroom stored);

  // From any thread: appends the layers, as goals, in which the input is higher than all before.
  void find_higher(std::span<const float> neurons, std::vector<Approach>& found) const;
  void take(const Approach& higher, int64_t seed, const Recipe& recipe);

  const Headroom& headroom() const { return headroom_; }

 private:
  void set_bar(size_t layer);

  Headroom headroom_;
  std::vector<size_t> ends_;  // of each layer's neurons
  // A layer's high for each of its neurons, so that one pass over them all finds any higher.
  std::vector<float> bars_;
  std::vector<float> floor_;
};

}  // namespace nnfuzz
