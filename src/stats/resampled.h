// A figure that is no mean over images, such as mAP, with its value on each of many random halves
// of the images. The halves spread about the whole as whole samples do about the truth, and where
// small samples bias the figure, the halves show that too. Two figures of the same halves can be
// subtracted, and the result is paired.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace nnfuzz {

constexpr size_t kHalves = 128;

// For each half, 1 if an image is in it, and else 0.
using Membership = std::array<uint8_t, kHalves>;

// Of the image with that number. It is in exactly half of the halves.
Membership membership(uint64_t image);

// How far a small sample's figure may lie from the truth on average.
struct Bias {
  double upward = 0;
  double either_way = 0;  // its sign matters only when two are subtracted
};

struct Resampled {
  double value = 0;
  std::array<float, kHalves> halves{};  // NaN where a half has no image that counts
  uint64_t images = 0;
  // How many images of equal weight they are worth, if that is fewer.
  double worth = INFINITY;
  // What the halves cannot show, since rare classes have too few images to be halved.
  double unshown_variance = 0;
  Bias unshown_bias;

  // Adds one image's part of a sum, which is not negative.
  void add(double amount, const Membership& in);

  double variance() const;
  // The true value lies beyond this, below it for a `side` of -1, with a chance of `risk`: by
  // Student's t, as if there were `factor` times as many images. Halves cannot show what the whole
  // sample lacks, so it also allows for `unseen` images that are unlike all of it.
  double bound(double side, double risk, double unseen, double factor = 1) const;
  // The same, where such images may be heavy ones; and never tighter than Clopper and Pearson's
  // bound on their share.
  double wary_bound(double side, double risk, double unseen, double factor = 1) const;
};

// `operation` of the figures' values, and of each of their halves. It rests on the first's images.
template <typename... More>
Resampled combined(const auto& operation, const Resampled& first, const More&... more) {
  Resampled result{
      .value = operation(first.value, more.value...), .images = first.images, .worth = first.worth};
  for (size_t i = 0; i < kHalves; ++i)
    result.halves[i] = static_cast<float>(operation(first.halves[i], more.halves[i]...));
  return result;
}

// On the fewer images of the two.
Resampled operator-(const Resampled& a, const Resampled& b);
// On the images of the whole.
Resampled operator/(const Resampled& part, const Resampled& whole);

// The mean of some classes' figures, which rests on the images of `evidence`.
Resampled mean_of(std::span<const Resampled* const> classes, const Resampled& evidence);

}  // namespace nnfuzz
