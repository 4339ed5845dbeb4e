// The scale on which NC judges a neuron.
#pragma once

#include <algorithm>
#include <span>

namespace nnfuzz {

// Min-max scaling within a layer, for one input. A layer whose values are all equal gives zeros.
inline float scaled_value(float value, float low, float high) {
  return high > low ? (value - low) / (high - low) : 0.0F;
}

inline void scale_layer(std::span<const float> values, std::span<float> scaled) {
  const auto [low, high] = std::ranges::minmax(values);
  std::ranges::transform(values, scaled.begin(),
                         [low, high](float value) { return scaled_value(value, low, high); });
}

}  // namespace nnfuzz
