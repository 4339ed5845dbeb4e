// One channel of an image as floats, with the arithmetic that conditions are written in.
//
// Stored recipes depend on these results. Each value comes from the same additions, products,
// quotients and roots in the same order on every SIMD target, and IEEE 754 fixes those to the bit.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "image/image.h"

namespace nnfuzz {

class Plane {
 public:
  // Its values are unset. The memory comes from a store that each thread keeps.
  Plane(int height, int width);
  Plane(int height, int width, float value);
  Plane(const Plane& other);
  Plane(Plane&&) noexcept = default;
  Plane& operator=(Plane other) noexcept;
  ~Plane();

  // Close to standard normal.
  static Plane normal(int height, int width, uint64_t key);
  // From 0 to 1.
  static Plane uniform(int height, int width, uint64_t key);
  // start + across * x + down * y.
  static Plane ramp(int height, int width, float start, float across, float down);

  int height() const { return height_; }
  int width() const { return width_; }
  size_t size() const { return static_cast<size_t>(height_) * width_; }
  // A few vectors' worth past the last row may be read and written.
  float* row(int y) { return values_.data() + static_cast<ptrdiff_t>(y) * width_; }
  const float* row(int y) const { return values_.data() + static_cast<ptrdiff_t>(y) * width_; }

  // Each changes every value in place.
  Plane& scale(float gain, float offset = 0);
  Plane& add(const Plane& other, float weight = 1);
  Plane& multiply(const Plane& other);
  Plane& divide(const Plane& other);
  Plane& at_least(const Plane& other);
  Plane& at_most(const Plane& other);
  Plane& clamp(float low = 0, float high = 1);
  Plane& root();
  Plane& round();
  // 1 from the threshold up, and 0 below it.
  Plane& step(float threshold);
  Plane& zero_below(float threshold);
  // Moves toward `colour` by each value of `cover`.
  Plane& paint(const Plane& cover, float colour);

  // The least and the most.
  std::pair<float, float> extremes() const;
  // Stretches those to 0 and 1.
  Plane& normalize();

 private:
  int height_;
  int width_;
  std::vector<float> values_;
};

// One plane for grey or three for RGB, from 0 to 1.
using Planes = std::vector<Plane>;

Planes to_planes(Shape shape, ConstPixels pixels);
// Rounds and saturates.
void to_pixels(const Planes& planes, Pixels pixels);
Plane luminance(const Planes& planes);

}  // namespace nnfuzz
