// A figure that is no mean over images, such as mAP, with its value on each of many resamplings of
// the images. Two figures of the same resamplings can be subtracted, and the result is paired.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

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
  std::vector<double> draws;  // NaN where a draw has no image that counts; none if no image does
  uint64_t images = 0;

  double value() const { return draws.empty() || std::isnan(draws[0]) ? 0 : draws[0]; }
  // The true value lies beyond this, below it for a `side` of -1, with a chance of `risk`: by
  // Student's t on the draws' spread, as if there were `factor` times as many images. Resampling
  // cannot show what the sample lacks, so it also allows for `pseudo_count` images unlike all of
  // it.
  double bound(double side, double risk, double pseudo_count, double factor = 1) const;
};

// Draw by draw, on the fewer images of the two.
Resampled combined(const Resampled& a, const Resampled& b, double (*operation)(double, double));
inline Resampled operator-(const Resampled& a, const Resampled& b) {
  return combined(a, b, [](double x, double y) { return x - y; });
}

}  // namespace nnfuzz
