// The scale on which NC judges a neuron.
#pragma once

#include <algorithm>
#include <span>

namespace nnfuzz {

// Min-max scales one layer's values for one input. A layer whose values are all equal gives zeros.
inline void scale_layer(std::span<const float> values, std::span<float> scaled) {
  const auto [low, high] = std::ranges::minmax(values);
  std::ranges::transform(values, scaled.begin(), [low, high](float value) {
    return high > low ? (value - low) / (high - low) : 0.0F;
  });
}

}  // namespace nnfuzz
