#include "transform/kernels.h"

#include <gtest/gtest.h>
#include <hwy/highway.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/hash.h"
#include "base/random.h"

namespace nnfuzz {
namespace {

using Bytes = std::vector<uint8_t>;

Bytes random_bytes(size_t count, uint64_t key) {
  Random random(key);
  Bytes bytes(count);
  for (uint8_t& value : bytes) value = random.next();
  return bytes;
}

uint64_t hash_of_every_kernel() {
  uint64_t hash = 0;
  for (const Shape shape :
       {Shape{28, 28, 1}, {32, 32, 3}, {5, 3, 3}, {1, 1, 1}, {1, 9, 1}, {37, 21, 1}}) {
    const Bytes in = random_bytes(shape.size(), 1);
    const Bytes field = random_bytes(size_t{3} * kFieldSide * kFieldSide, 2);
    Bytes out(in.size());
    Filters filters(shape);
    const auto note = [&] {
      const Difference change = difference(in, out);
      hash = split_key(hash, hash_bytes(out), change.changed, change.total, change.largest);
    };
    scale_and_offset(in, 4500, -9, out), note();
    add_gaussian_noise(in, 120, 7, out), note();
    add_speckles(shape, in, 4, 7, out), note();
    filters.blur(in, 130, out), note();
    filters.warp(in, rotation(-1234), out), note();
    filters.add_field(in, {reinterpret_cast<const int8_t*>(field.data()), field.size()}, 300, out),
        note();
  }
  return hash;
}

// Stored recipes rebuild only as long as this holds: never update the hash.
TEST(Kernels, GiveTheSameBytesOnEveryTargetAndInEveryRelease) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_EQ(to_hex(hash_of_every_kernel()), "8ab4164f4abb529e") << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Kernels, DifferenceDoesNotWrapAround) {
  Bytes a(100, 10);
  Bytes b = a;
  b[3] = 250;
  b[99] = 0;
  for (const Difference change : {difference(a, b), difference(b, a)}) {
    EXPECT_EQ(change.changed, 2U);
    EXPECT_EQ(change.total, 250U);
    EXPECT_EQ(change.largest, 240);
  }
}

TEST(Kernels, BrightnessAndContrastSaturate) {
  const Bytes in{0, 100, 250};
  Bytes out(3);
  scale_and_offset(in, 4096, 10, out);
  EXPECT_EQ(out, (Bytes{10, 110, 255}));
  scale_and_offset(in, 2048, -10, out);
  EXPECT_EQ(out, (Bytes{0, 40, 115}));
}

TEST(Kernels, NoiseHasTheDeviationAskedFor) {
  const Bytes in(40000, 128);
  Bytes out(in.size());
  add_gaussian_noise(in, 120, 99, out);
  double sum = 0;
  double squares = 0;
  for (const int value : out) {
    sum += value - 128;
    squares += (value - 128) * (value - 128);
  }
  EXPECT_NEAR(sum / 40000, 0, 0.2);
  EXPECT_NEAR(std::sqrt(squares / 40000), 12, 0.2);
}

TEST(Kernels, RotationMatchesBilinearSamplingInFloatingPoint) {
  const Shape shape{20, 31, 3};
  const Bytes in = random_bytes(shape.size(), 3);
  Bytes out(in.size());
  for (const int angle : {0, 1500, -4321, 9000, 17000}) {
    Filters(shape).warp(in, rotation(angle), out);
    const double turn = angle * std::numbers::pi / 18000;
    for (size_t i = 0; i < out.size(); ++i) {
      const auto [row, column] = std::div(static_cast<int>(i / 3), 31);
      const double x =
          std::clamp(15 + std::cos(turn) * (column - 15) - std::sin(turn) * (row - 9.5), 0.0, 30.0);
      const double y = std::clamp(
          9.5 + std::sin(turn) * (column - 15) + std::cos(turn) * (row - 9.5), 0.0, 19.0);
      const auto at = [&](double r, double c) {
        return in[static_cast<size_t>(r * 31 + c) * 3 + i % 3];
      };
      const auto along = [&](double r) {
        return std::lerp(at(r, std::floor(x)), at(r, std::ceil(x)), x - std::floor(x));
      };
      ASSERT_NEAR(out[i], std::lerp(along(std::floor(y)), along(std::ceil(y)), y - std::floor(y)),
                  2)
          << angle;
    }
  }
}

TEST(Kernels, BlurSpreadsALineByItsDeviation) {
  const Shape shape{9, 21, 1};
  Bytes in(shape.size());
  for (size_t row = 0; row < 9; ++row) in[row * 21 + 10] = 255;
  Bytes out(in.size());
  for (const int sigma : {50, 100, 150}) {
    Filters(shape).blur(in, sigma, out);
    double variance = 0;
    for (int x = 0; x < 21; ++x) variance += out[x] * (x - 10) * (x - 10) / 255.0;
    EXPECT_NEAR(std::sqrt(variance), sigma / 100.0, 0.06);
  }
}

TEST(Kernels, AFieldMeetsItsCornersAndStaysWithinItsStrength) {
  const Shape shape{28, 28, 1};
  std::vector<int8_t> field(size_t{kFieldSide} * kFieldSide);
  field.front() = 127;
  field.back() = -127;
  const Bytes in(shape.size(), 100);
  Bytes out(in.size());
  Filters(shape).add_field(in, field, 300, out);
  EXPECT_EQ(out.front(), 130);
  EXPECT_EQ(out.back(), 70);
  EXPECT_EQ(out[14 * 28 + 14], 100);
  EXPECT_EQ(difference(in, out).largest, 30);
}

}  // namespace
}  // namespace nnfuzz
