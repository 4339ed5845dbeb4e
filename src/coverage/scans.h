// SIMD passes over neuron values. A NaN is neither inside nor outside a range, and has no rank.
#pragma once

#include <span>
#include <vector>

#include "coverage/map.h"

namespace nnfuzz {

// One value a neuron in each.
struct Ranges {
  const float* min;
  const float* max;
  const float* sections_per_unit;
};

// Appends first + neuron * sections + section for each value inside its range, unless it is known.
void find_new_sections(std::span<const float> values, Ranges ranges, int sections, Feature first,
                       const CoverageMap& known, std::vector<Feature>& found);

// The first neuron from `start` on whose value is outside its range; values.size() if none.
size_t next_outside(std::span<const float> values, Ranges ranges, size_t start);

// The kth highest or lowest value, counting repeats; the far infinity if there are fewer than k.
float kth_value(std::span<const float> values, size_t k, bool highest);
// How many values are strictly higher, or strictly lower, than `bar`.
size_t count_beyond(std::span<const float> values, float bar, bool higher);

}  // namespace nnfuzz
