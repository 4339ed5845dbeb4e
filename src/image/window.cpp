#include "image/window.h"

namespace nnfuzz {
namespace {

// Calls `visit` with where each of its lines starts in the image and in the window, and its length.
void each_line(const Window& window, Shape image, const auto& visit) {
  if (!window.is_part_of(image)) return visit(0, 0, image.size());
  const size_t length = size_t{window.width} * image.channels;
  for (size_t y = 0; y < window.height; ++y)
    visit(((window.top + y) * image.width + window.left) * image.channels, y * length, length);
}

}  // namespace

Box Window::box_in(Shape image) const {
  if (!is_part_of(image)) return Box::whole(image);
  return {static_cast<float>(left), static_cast<float>(top), static_cast<float>(left + width),
          static_cast<float>(top + height)};
}

Window photo_window(const Photo* photo, Shape image) {
  if (photo == nullptr || !photo->is_known() || std::max(image.height, image.width) > UINT16_MAX)
    return {};
  const auto [height, width, top, left] = photo->at;
  const auto clipped = [](int64_t at, int side) {
    return static_cast<uint16_t>(std::clamp<int64_t>(at, 0, side));
  };
  Window window{clipped(top, image.height), clipped(left, image.width)};
  window.height = clipped(top + height, image.height) - window.top;
  window.width = clipped(left + width, image.width) - window.left;
  return window.shape_in(image) == image ? Window{} : window;
}

Image cut_out(const Window& window, Shape image, ConstPixels pixels) {
  Image part{window.shape_in(image), std::vector<uint8_t>(window.shape_in(image).size())};
  each_line(window, image, [&](size_t in_image, size_t in_part, size_t length) {
    std::copy_n(&pixels[in_image], length, &part.pixels[in_part]);
  });
  return part;
}

void paste(ConstPixels part, const Window& window, Shape image, Pixels pixels) {
  each_line(window, image, [&](size_t in_image, size_t in_part, size_t length) {
    std::copy_n(&part[in_part], length, &pixels[in_image]);
  });
}

}  // namespace nnfuzz
