#include "image/resize.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "image/resampling.h"

namespace nnfuzz {
namespace {

// One axis: `from` pixels are resized to `resized`, of which `count` are kept, starting at `first`.
struct Axis {
  int from;
  int64_t resized;
  int64_t first;
  int count;
  Framing::Filter filter;
};

double sinc(double x) {
  return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi);
}

// In source pixels, at the same size.
int support(Framing::Filter filter) {
  return filter == Framing::kLanczos ? 3 : filter == Framing::kBicubic ? 2 : 1;
}

double filter_weight(Framing::Filter filter, double x) {
  if (x >= support(filter)) return 0;
  if (filter == Framing::kLanczos) return sinc(x) * sinc(x / 3);
  if (filter != Framing::kBicubic) return 1 - x;
  // Keys' cubic with a = -0.5.
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * -0.5;
}

// The position is a running sum, as in Pillow, which decides where exact ties go.
std::vector<Taps> nearest_taps(const Axis& axis, double scale) {
  std::vector<Taps> all;
  double position = scale / 2;
  for (int64_t i = 0; i < axis.first + axis.count; ++i, position += scale) {
    if (i >= axis.first)
      all.push_back({std::min(static_cast<int>(position), axis.from - 1), {1 << kWeightBits}});
  }
  return all;
}

// The filter is widened by the reduction, so that it also antialiases.
std::vector<Taps> taps_for(const Axis& axis) {
  const double scale = static_cast<double>(axis.from) / static_cast<double>(axis.resized);
  if (axis.filter == Framing::kNearest) return nearest_taps(axis, scale);
  const double widening = axis.filter == Framing::kOpenCv ? 1 : std::max(scale, 1.0);
  const double reach = widening * support(axis.filter);
  const double slope = 1 / widening;
  std::vector<Taps> all(axis.count);
  for (int i = 0; i < axis.count; ++i) {
    const double centre = (static_cast<double>(axis.first + i) + 0.5) * scale;
    const int first = std::max(static_cast<int>(std::floor(centre - reach + 0.5)), 0);
    const int end = std::min(static_cast<int>(std::floor(centre + reach + 0.5)), axis.from);
    const auto weight = [&](int x) {
      return filter_weight(axis.filter, std::abs((x - centre + 0.5) * slope));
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
  source = source.first(outer * axis.from * inner);
  // At the same size, every filter leaves the pixels as they are.
  if (axis.resized == axis.from && axis.count == axis.from) return {source.begin(), source.end()};
  std::vector<uint8_t> result(outer * axis.count * inner);
  blend_middle_axis(source, outer, taps_for(axis), inner, result);
  return result;
}

// The part of a resized side that falls inside the target.
Axis visible(int from, int64_t resized, int64_t start, int target, Framing::Filter filter) {
  return {from, resized, std::max<int64_t>(-start, 0),
          static_cast<int>(std::min<int64_t>(resized, target)), filter};
}

std::vector<uint8_t> resize(Shape from, ConstPixels source, Shape to, const Placement& at,
                            Framing::Filter filter) {
  constexpr uint8_t kPadding = 114;
  const Axis down = visible(from.height, at.height, at.top, to.height, filter);
  const Axis across = visible(from.width, at.width, at.left, to.width, filter);
  const size_t channels = from.channels;
  const size_t row = across.count * channels;
  // Widening every row of a very tall image first would take far more memory than either image.
  std::vector<uint8_t> inner =
      from.height > int64_t{100} * from.width && to.height < from.height
          ? resample(resample(source, 1, down, from.width * channels), down.count, across, channels)
          : resample(resample(source, from.height, across, channels), 1, down, row);
  if (down.count == to.height && across.count == to.width) return inner;
  std::vector<uint8_t> padded(channels * to.height * to.width, kPadding);
  for (int y = 0; y < down.count; ++y)
    std::copy_n(&inner[y * row], row, &padded[((at.top + y) * to.width + at.left) * channels]);
  return padded;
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

Placement place(Shape from, Shape to, const Framing& framing) {
  if (from.height == to.height && from.width == to.width) return {to.height, to.width};
  if (framing.pads()) {
    const double scale = std::min(1.0 * to.height / from.height, 1.0 * to.width / from.width);
    const int64_t height = std::max(std::llrint(from.height * scale), 1LL);
    const int64_t width = std::max(std::llrint(from.width * scale), 1LL);
    if (framing.kind == Framing::kCornerLetterbox) return {height, width};
    return {height, width, (to.height - height) / 2, (to.width - width) / 2};
  }
  const auto enlarged = [&](int64_t side) {
    if (framing.share > 0) return static_cast<int64_t>(static_cast<double>(side) / framing.share);
    return framing.kind == Framing::kCrop ? (side * 256 + 112) / 224 : side;
  };
  int64_t height = enlarged(to.height);
  int64_t width = enlarged(to.width);
  if (framing.kind == Framing::kCrop && from.height * width <= from.width * height) {
    width = height * from.width / from.height;
  } else if (framing.kind == Framing::kCrop) {
    height = width * from.height / from.width;
  }
  // Halves go to the even neighbour, as in torchvision's center_crop.
  return {height, width, std::llrint(static_cast<double>(to.height - height) / 2),
          std::llrint(static_cast<double>(to.width - width) / 2)};
}

void fit_image(Shape from, ConstPixels source, Shape to, const Framing& framing, Pixels target) {
  place_image(from, source, to, place(from, to, framing), framing.filter, target);
}

std::vector<uint8_t> zoomed(Shape shape, ConstPixels image, double share) {
  const auto side = [share](int whole) { return std::max<int>(std::lround(whole * share), 1); };
  const Shape part{side(shape.height), side(shape.width), shape.channels};
  const Placement at{shape.height, shape.width, (part.height - shape.height) / 2,
                     (part.width - shape.width) / 2};
  return resize(part, resize(shape, image, part, at, Framing::kBilinear), shape,
                {shape.height, shape.width}, Framing::kBilinear);
}

void place_image(Shape from, ConstPixels source, Shape to, const Placement& at,
                 Framing::Filter filter, Pixels target) {
  std::vector<uint8_t> held;
  if (from.channels > to.channels) {
    source = held = to_grey(source);
    from.channels = 1;
  }
  if (from.height != to.height || from.width != to.width || at != Placement{to.height, to.width}) {
    source = held = resize(from, source, to, at, filter);
  }
  if (from.channels == to.channels) {
    std::ranges::copy(source, target.begin());
  } else {
    for (size_t i = 0; i < target.size(); ++i) target[i] = source[i / 3];
  }
}

}  // namespace nnfuzz
