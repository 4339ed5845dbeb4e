// Images are uint8, row by row, with channels interleaved (HWC): grey or RGB.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace nnfuzz {

struct Shape {
  int height = 0;
  int width = 0;
  int channels = 0;

  // The number of channel values.
  size_t size() const { return static_cast<size_t>(height) * width * channels; }
  std::string text() const { return fmt::format("{}x{}x{}", height, width, channels); }
  bool operator==(const Shape&) const = default;
};

using Pixels = std::span<uint8_t>;
using ConstPixels = std::span<const uint8_t>;

inline double squared_distance(ConstPixels a, ConstPixels b) {
  int64_t sum = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const int difference = a[i] - b[i];
    sum += difference * difference;
  }
  return static_cast<double>(sum);
}

inline bool is_flat(Shape shape, ConstPixels image) {
  return std::equal(image.begin() + shape.channels, image.end(), image.begin());
}

struct Image {
  Shape shape;
  std::vector<uint8_t> pixels;
};

// A view of consecutive images of one shape.
struct ImageSpan {
  Shape shape;
  const uint8_t* data = nullptr;
  size_t count = 0;

  ConstPixels operator[](size_t i) const { return {data + i * shape.size(), shape.size()}; }
  ImageSpan slice(size_t first, size_t length) const {
    return {shape, data + first * shape.size(), length};
  }
};

// Consecutive images of one shape (NHWC).
struct Images {
  Shape shape;
  std::vector<uint8_t> pixels;

  size_t count() const { return pixels.empty() ? 0 : pixels.size() / shape.size(); }
  void resize(size_t count) { pixels.resize(count * shape.size()); }
  void add(ConstPixels image) { pixels.insert(pixels.end(), image.begin(), image.end()); }
  Pixels operator[](size_t i) { return {pixels.data() + i * shape.size(), shape.size()}; }
  ConstPixels operator[](size_t i) const { return span()[i]; }
  ImageSpan span() const { return {shape, pixels.data(), count()}; }
};

}  // namespace nnfuzz
