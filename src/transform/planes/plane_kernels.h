// The SIMD loops behind planes. Private to this folder.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace nnfuzz {

// The floats past the end of an array that these may read and write, so that no loop has a tail.
constexpr size_t kPlaneSlack = 64;

enum class Operation {
  kScale,
  kAdd,
  kMultiply,
  kDivide,
  kMax,
  kMin,
  kClamp,
  kRoot,
  kRound,
  kStep,
  kZeroBelow,
  kPaint,
  kRamp,
};

// As the members of Plane of the same names, with their numbers in `a` and `b`.
void apply_to_each(Operation operation, float* values, const float* other, float a, float b,
                   size_t count);
void fill_with_noise(bool normal, uint64_t key, float* values, size_t count);
std::pair<float, float> find_extremes(const float* values, size_t count);

// Green and blue are null for grey. The pixels have no slack.
void split_pixels(const uint8_t* pixels, size_t count, float* red, float* green, float* blue);
void join_pixels(const float* red, const float* green, const float* blue, size_t count,
                 uint8_t* pixels);

struct Term {
  ptrdiff_t offset;
  float weight;
};

// out[i] is the sum of in[i + offset] * weight.
void weighted_sum(const float* in, std::span<const Term> terms, size_t count, float* out);
// Bilinear, and mirrored at the edges.
void sample_at(const float* in, int height, int width, const float* x, const float* y, size_t count,
               float* out);
// The same values, more quickly, at each `x` of each `y`.
void sample_grid(const float* in, int height, int width, std::span<const float> x,
                 std::span<const float> y, float* out);

}  // namespace nnfuzz
