// What moves values between the places of a plane. Beyond its edges a plane repeats them, unless a
// function says otherwise. The results are fixed to the bit, as those of plane.h are.
#pragma once

#include <span>

#include "transform/planes/plane.h"

namespace nnfuzz {

struct Tap {
  int x;
  int y;
  float weight;
};

Plane convolve(const Plane& plane, std::span<const Tap> taps);
// Cut at `reach` pixels, or at four deviations.
Plane gaussian(const Plane& plane, float sigma, int reach = 0);
// The mean of the pixels within `radius`, as a lens out of focus gives.
Plane disc_blur(const Plane& plane, float radius);

// A unit vector; angles are in degrees, clockwise from the right.
struct Direction {
  explicit Direction(float degrees);
  float x;
  float y;
};

// Trails each pixel one way for `length` pixels, fading as a Gaussian.
Plane streak(const Plane& plane, Direction direction, float length, float sigma);

// The values at those places, bilinear, and mirrored at the edges.
Plane sample(const Plane& plane, const Plane& x, const Plane& y);
// Stretched to that size, and then enlarged about the centre by `zoom`.
Plane resized(const Plane& plane, int height, int width, float zoom = 1);

// Diamond-square clouds from 0 to 1. Each finer scale is weaker by the square of `decay`.
Plane clouds(int height, int width, float decay, uint64_t key);

}  // namespace nnfuzz
