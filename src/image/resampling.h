// The inner loops of resizing, in SIMD. They use integers, so every CPU gives the same bytes.
// Private to this folder.
#pragma once

#include "image/image.h"

namespace nnfuzz {

// Pillow's fixed-point precision; with its rounding, the results agree to the byte.
constexpr int kWeightBits = 22;

// The source pixels that make up one target pixel.
struct Taps {
  int first = 0;
  std::vector<int32_t> weights;
};

// Takes an array of `outer` x any x `inner` values to one of `outer` x all.size() x `inner`.
void blend_middle_axis(ConstPixels source, size_t outer, std::span<const Taps> all, size_t inner,
                       Pixels target);

}  // namespace nnfuzz
