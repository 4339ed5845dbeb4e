// The inner loops of resizing, in SIMD. They use integers, so every CPU gives the same bytes.
// Private to this folder.
#pragma once

#include "image/image.h"

namespace nnfuzz {

// Pillow's fixed-point precision; with its rounding, the results agree to the byte.
constexpr int kWeightBits = 22;

// For each target pixel of one axis, the neighbouring source pixels that make it up. Each has
// `sources` weights, padded with zeros, so the length of the inner loop is constant.
struct Blends {
  size_t sources = 1;
  std::vector<int> firsts;
  std::vector<int32_t> weights;  // `sources` for each
};

// Blends the pixels within each of the source's lines. The target's lines follow one another.
void blend_across(ConstPixels source, size_t lines, size_t channels, const Blends& blends,
                  Pixels target);
// Blends whole lines of `length` values. Those of the target start `stride` values apart.
void blend_down(ConstPixels source, size_t length, const Blends& blends, Pixels target,
                size_t stride);

}  // namespace nnfuzz
