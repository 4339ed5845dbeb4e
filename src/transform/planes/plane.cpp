#include "transform/planes/plane.h"

#include <algorithm>

#include "base/random.h"
#include "transform/planes/plane_kernels.h"

namespace nnfuzz {
namespace {

// An image's planes are large enough for malloc to hand them back to the system each time.
std::vector<std::vector<float>>& spare_memory() {
  thread_local std::vector<std::vector<float>> spare;
  return spare;
}

Plane& apply(Plane& plane, Operation operation, const Plane& other, float a = 0, float b = 0) {
  apply_to_each(operation, plane.row(0), other.row(0), a, b, plane.size());
  return plane;
}

}  // namespace

Plane::Plane(int height, int width) : height_(height), width_(width) {
  if (auto& spare = spare_memory(); !spare.empty()) {
    values_ = std::move(spare.back());
    spare.pop_back();
  }
  if (values_.size() < size() + kPlaneSlack) values_.resize(size() + kPlaneSlack);
}

Plane::Plane(int height, int width, float value) : Plane(height, width) {
  std::fill_n(row(0), size(), value);
}

Plane::Plane(const Plane& other) : Plane(other.height_, other.width_) {
  std::copy_n(other.row(0), size(), row(0));
}

Plane& Plane::operator=(Plane other) noexcept {
  height_ = other.height_;
  width_ = other.width_;
  values_.swap(other.values_);
  return *this;
}

Plane::~Plane() {
  if (!values_.empty()) spare_memory().push_back(std::move(values_));
}

Plane Plane::normal(int height, int width, uint64_t key) {
  Plane plane(height, width);
  fill_with_noise(true, split_key(key, 0), plane.row(0), plane.size());
  return plane;
}

Plane Plane::uniform(int height, int width, uint64_t key) {
  Plane plane(height, width);
  fill_with_noise(false, split_key(key, 1), plane.row(0), plane.size());
  return plane;
}

Plane Plane::ramp(int height, int width, float start, float across, float down) {
  Plane plane(height, width);
  for (int y = 0; y < height; ++y) {
    apply_to_each(Operation::kRamp, plane.row(y), plane.row(y), across, start + down * y, width);
  }
  return plane;
}

Plane& Plane::scale(float gain, float offset) {
  return apply(*this, Operation::kScale, *this, gain, offset);
}
Plane& Plane::add(const Plane& other, float weight) {
  return apply(*this, Operation::kAdd, other, weight);
}
Plane& Plane::multiply(const Plane& other) { return apply(*this, Operation::kMultiply, other); }
Plane& Plane::divide(const Plane& other) { return apply(*this, Operation::kDivide, other); }
Plane& Plane::at_least(const Plane& other) { return apply(*this, Operation::kMax, other); }
Plane& Plane::at_most(const Plane& other) { return apply(*this, Operation::kMin, other); }
Plane& Plane::clamp(float low, float high) {
  return apply(*this, Operation::kClamp, *this, low, high);
}
Plane& Plane::root() { return apply(*this, Operation::kRoot, *this); }
Plane& Plane::round() { return apply(*this, Operation::kRound, *this); }
Plane& Plane::step(float threshold) { return apply(*this, Operation::kStep, *this, threshold); }
Plane& Plane::zero_below(float threshold) {
  return apply(*this, Operation::kZeroBelow, *this, threshold);
}
Plane& Plane::paint(const Plane& cover, float colour) {
  return apply(*this, Operation::kPaint, cover, colour);
}

std::pair<float, float> Plane::extremes() const { return find_extremes(row(0), size()); }

Plane& Plane::normalize() {
  const auto [least, most] = extremes();
  const float gain = most > least ? 1 / (most - least) : 0;
  return scale(gain, -least * gain);
}

Planes to_planes(Shape shape, ConstPixels pixels) {
  Planes planes;
  planes.reserve(shape.channels);
  for (int c = 0; c < shape.channels; ++c) planes.emplace_back(shape.height, shape.width);
  const bool colour = shape.channels == 3;
  split_pixels(pixels.data(), planes[0].size(), planes[0].row(0),
               colour ? planes[1].row(0) : nullptr, colour ? planes[2].row(0) : nullptr);
  return planes;
}

void to_pixels(const Planes& planes, Pixels pixels) {
  const bool colour = planes.size() == 3;
  join_pixels(planes[0].row(0), colour ? planes[1].row(0) : nullptr,
              colour ? planes[2].row(0) : nullptr, planes[0].size(), pixels.data());
}

Plane luminance(const Planes& planes) {
  Plane grey = planes[0];
  if (planes.size() == 3) grey.scale(0.299F).add(planes[1], 0.587F).add(planes[2], 0.114F);
  return grey;
}

}  // namespace nnfuzz
