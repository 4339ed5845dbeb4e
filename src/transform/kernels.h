// The pixel arithmetic behind mutation. It is all integer and gives the same bytes on every SIMD
// target. Stored recipes depend on those bytes: to change a kernel, add a new kind of step.
//
// `in` and `out` have one size and do not overlap.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "image/image.h"

namespace nnfuzz {

// How far one image is from another, over channel values.
struct Difference {
  uint64_t changed = 0;  // L0
  uint64_t total = 0;    // L1
  int largest = 0;       // L-infinity
};

Difference difference(ConstPixels a, ConstPixels b);

// value * gain / 4096 + offset.
void scale_and_offset(ConstPixels in, int gain, int offset, Pixels out);

// Nearly Gaussian noise (a sum of four uniform bytes) with a deviation of `tenths` / 10 levels.
void add_gaussian_noise(ConstPixels in, int tenths, uint32_t key, Pixels out);

// Gives `count` random pixels random values. A smaller count changes a subset of the same pixels.
void add_speckles(Shape shape, ConstPixels in, int count, uint32_t key, Pixels out);

// Maps an output position to the input position that it shows, both from the image's centre.
struct Affine {
  static constexpr int kOne = 1 << 14;
  int xx = kOne, xy = 0, x0 = 0;
  int yx = 0, yy = kOne, y0 = 0;
};

// A turn anticlockwise, in hundredths of a degree.
Affine rotation(int angle);

constexpr int kFieldSide = 7;
constexpr size_t kFieldCells = size_t{kFieldSide} * kFieldSide;
constexpr int kFullCell = 127;  // a cell's largest value, of either sign

// Kernels that need working memory, which is allocated once for one shape.
class Filters {
 public:
  explicit Filters(Shape shape);

  // Bilinear; borders are filled from the nearest edge.
  void warp(ConstPixels in, const Affine& map, Pixels out);
  // Gaussian, as repeated three-tap passes, with a deviation in hundredths of a pixel.
  void blur(ConstPixels in, int sigma, Pixels out);
  // Adds a kFieldSide-square field (HWC) scaled up to the image; kFullCell is `tenths` / 10 levels.
  void add_field(ConstPixels in, std::span<const int8_t> field, int tenths, Pixels out);

 private:
  Shape shape_;
  std::vector<uint8_t> bytes_;
  std::vector<int32_t> field_rows_;
  std::vector<int32_t> field_x_;  // each column's and row's place in the field, in 1/256
  std::vector<int32_t> field_y_;
};

}  // namespace nnfuzz
