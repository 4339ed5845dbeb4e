// Images are uint8, row by row, with channels interleaved (HWC): grey or RGB.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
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

// The size that an image is resized to, and where its top left corner then lies in the target.
struct Placement {
  int64_t height = 0;
  int64_t width = 0;
  int64_t top = 0;
  int64_t left = 0;

  bool operator==(const Placement&) const = default;
};

struct FramedPhoto;

// The photo that an image was fitted from. With this, a model can frame it in its own way.
struct Photo {
  Shape shape;   // as it is stored
  Placement at;  // in the image
  // The photo itself as some models frame it. They stand in for the image only while it is clean.
  std::shared_ptr<const std::vector<FramedPhoto>> framed;
  int64_t row = -1;  // in DATA, while the image is clean

  bool is_known() const { return shape.height > 0; }
  // For an image that has been changed.
  Photo outline() const { return {shape, at}; }
};

// A view of consecutive images of one shape.
struct ImageSpan {
  Shape shape;
  const uint8_t* data = nullptr;
  size_t count = 0;
  const Photo* photos = nullptr;  // one for each image, if they are known

  ConstPixels operator[](size_t i) const { return {data + i * shape.size(), shape.size()}; }
  ImageSpan slice(size_t first, size_t length) const {
    return {shape, data + first * shape.size(), length, photo(first)};
  }
  const Photo* photo(size_t i) const { return photos != nullptr ? photos + i : nullptr; }
};

// Consecutive images of one shape (NHWC).
struct Images {
  Shape shape;
  std::vector<uint8_t> pixels;
  std::vector<Photo> photos;  // they count only if every image has one

  size_t count() const { return pixels.empty() ? 0 : pixels.size() / shape.size(); }
  void resize(size_t count) { pixels.resize(count * shape.size()); }
  void add(ConstPixels image) { pixels.insert(pixels.end(), image.begin(), image.end()); }
  void add(ConstPixels image, const Photo& photo) {
    add(image);
    photos.push_back(photo);
  }
  Pixels operator[](size_t i) { return {pixels.data() + i * shape.size(), shape.size()}; }
  ConstPixels operator[](size_t i) const {
    return {pixels.data() + i * shape.size(), shape.size()};
  }
  ImageSpan span() const {
    return {shape, pixels.data(), count(), photos.size() == count() ? photos.data() : nullptr};
  }
};

}  // namespace nnfuzz
