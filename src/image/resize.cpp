#include "image/resize.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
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

  // At the same size, every filter leaves the pixels as they are.
  bool is_unchanged() const { return resized == from && count == from; }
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
Blends nearest_blends(const Axis& axis, double scale) {
  Blends blends{.weights = std::vector<int32_t>(axis.count, 1 << kWeightBits)};
  double position = scale / 2;
  for (int64_t i = 0; i < axis.first + axis.count; ++i, position += scale) {
    if (i >= axis.first)
      blends.firsts.push_back(std::min(static_cast<int>(position), axis.from - 1));
  }
  return blends;
}

// The filter is widened by the reduction, so that it also antialiases.
Blends blends_for(const Axis& axis) {
  const double scale = static_cast<double>(axis.from) / static_cast<double>(axis.resized);
  if (axis.filter == Framing::kNearest || axis.is_unchanged()) return nearest_blends(axis, scale);
  const double widening = axis.filter == Framing::kOpenCv ? 1 : std::max(scale, 1.0);
  const double reach = widening * support(axis.filter);
  const double slope = 1 / widening;
  const auto centre_of = [&](int i) { return (static_cast<double>(axis.first + i) + 0.5) * scale; };
  const auto reached = [&](double centre) {
    return std::pair(std::max(static_cast<int>(std::floor(centre - reach + 0.5)), 0),
                     std::min(static_cast<int>(std::floor(centre + reach + 0.5)), axis.from));
  };
  int sources = 1;
  for (int i = 0; i < axis.count; ++i) {
    const auto [first, end] = reached(centre_of(i));
    sources = std::max(sources, end - first);
  }
  Blends blends{static_cast<size_t>(sources), std::vector<int>(axis.count)};
  blends.weights.resize(blends.sources * axis.count);
  for (int i = 0; i < axis.count; ++i) {
    const double centre = centre_of(i);
    const auto [first, end] = reached(centre);
    const auto weight = [&](int x) {
      return filter_weight(axis.filter, std::abs((x - centre + 0.5) * slope));
    };
    double total = 0;
    for (int x = first; x < end; ++x) total += weight(x);
    blends.firsts[i] = std::min(first, axis.from - sources);
    for (int x = first; x < end; ++x) {
      blends.weights[i * blends.sources + (x - blends.firsts[i])] =
          static_cast<int32_t>(std::lround(weight(x) / total * (1 << kWeightBits)));
    }
  }
  return blends;
}

// The part of a resized side that falls inside the target.
Axis visible(int from, int64_t resized, int64_t start, int target, Framing::Filter filter) {
  return {from, resized, std::max<int64_t>(-start, 0),
          static_cast<int>(std::min<int64_t>(resized, target)), filter};
}

// The target has the size of `to` and the source's channels.
void resize(Shape from, ConstPixels source, Shape to, const Placement& at, Framing::Filter filter,
            Pixels target) {
  constexpr uint8_t kPadding = 114;
  Axis down = visible(from.height, at.height, at.top, to.height, filter);
  const Axis across = visible(from.width, at.width, at.left, to.width, filter);
  const size_t channels = from.channels;
  const size_t length = from.width * channels;
  const size_t row = across.count * channels;
  std::vector<uint8_t> shortened;
  // Widening every row of a very tall image first would take far more memory than either image.
  if (from.height > int64_t{100} * from.width && to.height < from.height) {
    shortened.resize(down.count * length);
    blend_down(source, length, blends_for(down), shortened, length);
    source = shortened;
    down = {down.count, down.count, 0, down.count, filter};
  }
  source = source.first(down.from * length);
  std::unique_ptr<uint8_t[]> narrowed;
  if (!across.is_unchanged()) {
    narrowed = std::make_unique_for_overwrite<uint8_t[]>(down.from * row);
    const Pixels lines(narrowed.get(), down.from * row);
    blend_across(source, down.from, channels, blends_for(across), lines);
    source = lines;
  }
  if (down.count < to.height || across.count < to.width) std::ranges::fill(target, kPadding);
  const size_t corner = std::max<int64_t>(at.top, 0) * to.width + std::max<int64_t>(at.left, 0);
  blend_down(source, row, blends_for(down), target.subspan(corner * channels), to.width * channels);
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
  std::vector<uint8_t> middle(part.size());
  resize(shape, image, part, at, Framing::kBilinear, middle);
  std::vector<uint8_t> enlarged(shape.size());
  resize(part, middle, shape, {shape.height, shape.width}, Framing::kBilinear, enlarged);
  return enlarged;
}

void place_image(Shape from, ConstPixels source, Shape to, const Placement& at,
                 Framing::Filter filter, Pixels target) {
  std::vector<uint8_t> grey;
  if (from.channels > to.channels) {
    source = grey = to_grey(source);
    from.channels = 1;
  }
  if (from.channels < to.channels) {
    grey.resize(to.size() / to.channels);
    place_image(from, source, {to.height, to.width, 1}, at, filter, grey);
    for (size_t i = 0; i < target.size(); ++i) target[i] = grey[i / 3];
  } else if (from == to && at == Placement{to.height, to.width}) {
    std::ranges::copy(source, target.begin());
  } else {
    resize(from, source, to, at, filter, target.first(to.size()));
  }
}

}  // namespace nnfuzz
