#include "image/resize.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace nnfuzz {
namespace {

// Pillow's fixed-point precision; with its rounding, the results agree to the byte.
constexpr int kWeightBits = 22;
constexpr int32_t kHalf = 1 << (kWeightBits - 1);

// One axis: `from` pixels are resized to `resized`, of which `count` are kept, starting at `first`.
struct Axis {
  int from;
  int64_t resized;
  int64_t first;
  int count;
};

// The source pixels that make up one target pixel.
struct Taps {
  int first = 0;
  std::vector<int32_t> weights;
};

// A triangle filter, widened by the reduction so that it also antialiases.
std::vector<Taps> taps_for(const Axis& axis) {
  const double scale = static_cast<double>(axis.from) / static_cast<double>(axis.resized);
  const double reach = std::max(scale, 1.0);
  const double slope = 1 / reach;
  std::vector<Taps> all(axis.count);
  for (int i = 0; i < axis.count; ++i) {
    const double centre = (static_cast<double>(axis.first + i) + 0.5) * scale;
    const int first = std::max(static_cast<int>(std::floor(centre - reach + 0.5)), 0);
    const int end = std::min(static_cast<int>(std::floor(centre + reach + 0.5)), axis.from);
    const auto weight = [&](int x) {
      return std::max(0.0, 1 - std::abs((x - centre + 0.5) * slope));
    };
    double total = 0;
    for (int x = first; x < end; ++x) total += weight(x);
    all[i].first = first;
    all[i].weights.reserve(end - first);
    for (int x = first; x < end; ++x) {
      all[i].weights.push_back(
          static_cast<int32_t>(std::lround(weight(x) / total * (1 << kWeightBits))));
    }
  }
  return all;
}

// Resamples the middle axis of an array of `outer` x axis.from x `inner` values.
std::vector<uint8_t> resample(ConstPixels source, size_t outer, const Axis& axis, size_t inner) {
  const std::vector<Taps> all = taps_for(axis);
  std::vector<uint8_t> result(outer * axis.count * inner);
  uint8_t* out = result.data();
  for (size_t line = 0; line < outer; ++line) {
    for (const Taps& taps : all) {
      const uint8_t* in = &source[(line * axis.from + taps.first) * inner];
      for (size_t i = 0; i < inner; ++i) {
        int32_t sum = kHalf;
        for (size_t k = 0; k < taps.weights.size(); ++k) sum += in[k * inner + i] * taps.weights[k];
        *out++ = std::min(sum >> kWeightBits, 255);
      }
    }
  }
  return result;
}

// Halves go to the even neighbour, as in torchvision's center_crop.
Axis centred(int from, int64_t resized, int count) {
  return {from, resized, std::llrint(static_cast<double>(resized - count) / 2), count};
}

std::vector<uint8_t> resize(Shape from, ConstPixels source, Shape to, Framing framing) {
  int64_t height = to.height;
  int64_t width = to.width;
  if (framing == Framing::kCentreCrop) {
    height = (height * 256 + 112) / 224;
    width = (width * 256 + 112) / 224;
    if (from.height * width <= from.width * height) {
      width = height * from.width / from.height;
    } else {
      height = width * from.height / from.width;
    }
  }
  const Axis down = centred(from.height, height, to.height);
  const Axis across = centred(from.width, width, to.width);
  const size_t channels = from.channels;
  // Widening every row of a very tall image first would take far more memory than either image.
  if (from.height > int64_t{100} * from.width && to.height < from.height) {
    return resample(resample(source, 1, down, from.width * channels), to.height, across, channels);
  }
  return resample(resample(source, from.height, across, channels), 1, down, to.width * channels);
}

// ITU-R 601 luma.
std::vector<uint8_t> to_grey(ConstPixels rgb) {
  std::vector<uint8_t> grey(rgb.size() / 3);
  for (size_t i = 0; i < grey.size(); ++i) {
    grey[i] = (rgb[3 * i] * 19595 + rgb[3 * i + 1] * 38470 + rgb[3 * i + 2] * 7471 + 0x8000) >> 16;
  }
  return grey;
}

}  // namespace

void fit_image(Shape from, ConstPixels source, Shape to, Framing framing, Pixels target) {
  std::vector<uint8_t> held;
  if (from.channels > to.channels) {
    source = held = to_grey(source);
    from.channels = 1;
  }
  if (from.height != to.height || from.width != to.width) {
    source = held = resize(from, source, to, framing);
  }
  if (from.channels == to.channels) {
    std::ranges::copy(source, target.begin());
  } else {
    for (size_t i = 0; i < target.size(); ++i) target[i] = source[i / 3];
  }
}

}  // namespace nnfuzz
