// How far past its profiled range each layer has been driven, and by which image.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "record/finding.h"

namespace nnfuzz {

constexpr float kLargestFloat16 = 65504;

struct LayerHigh {
  float value = -INFINITY;  // the highest of any of its neurons, on any image
  float profiled = 0;       // the same, in the profile
  int64_t seed = kNoSeed;
  Recipe recipe;
  // The largest magnitude anywhere in the layer's tensor, where a neuron is only a mean, on the
  // images of the highest layers. Zero until it has been measured.
  float peak = 0;

  // A layer that is never positive has no multiple to speak of.
  bool measured() const { return seed != kNoSeed && profiled > 0; }
  double reached() const { return static_cast<double>(value) / profiled; }
};

// One for each layer of the run, or none.
using Headroom = std::vector<LayerHigh>;

std::string encode_headroom(Headroom headroom);
// Empty for damaged bytes.
std::optional<Headroom> decode_headroom(std::string_view bytes);

// Takes the higher of each layer. The result does not depend on the order.
void unite(Headroom& headroom, const Headroom& other);

}  // namespace nnfuzz
