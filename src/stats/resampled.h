// A figure that is no mean over images, such as mAP, with its value on each of many resamplings of
// the images. Two figures of the same resamplings can be subtracted, and the result is paired.
#pragma once

#include <cmath>
#include <span>
#include <vector>
#include "stats/rates.h"

namespace nnfuzz {

// How often each image is drawn in each resampling. The first has every image once.
class Resampling {
 public:
  static constexpr size_t kDraws = 201;

  explicit Resampling(size_t images);
  std::span<const uint8_t> counts(size_t draw) const {
    return std::span(counts_).subspan(draw * images_, images_);
  }

 private:
  size_t images_;
  std::vector<uint8_t> counts_;
};

struct Resampled {
  // Resampling cannot show what the sample lacks, so a bound also allows for a few images that are
  // unlike all of it. With kPseudoCount it is about Clopper and Pearson's where all images are alike.
  // kSmallPseudoCount is for showing a harm that the images at hand do show.
  static constexpr double kPseudoCount = 1.85;
  static constexpr double kSmallPseudoCount = 0.5;

  std::vector<double> draws;  // NaN where a draw has no image that counts; none if no image does
  uint64_t images = 0;

  double value() const { return draws.empty() || std::isnan(draws[0]) ? 0 : draws[0]; }
  // The true value lies beyond this, below it for a `side` of -1, with a chance of `risk`: by
  // Student's t on the draws' spread, as if there were `factor` times as many images.
  double bound(double side, double risk, double unseen, double factor = 1) const;
  // With a 95% interval, for a figure between `least` and 1.
  Estimate estimate(double least = 0, double unseen = kPseudoCount) const;
};

// Draw by draw, on the fewer images of the two.
Resampled combined(const Resampled& a, const Resampled& b, double (*operation)(double, double));
inline Resampled operator-(const Resampled& a, const Resampled& b) {
  return combined(a, b, [](double x, double y) { return x - y; });
}

}  // namespace nnfuzz
