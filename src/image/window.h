// The part of a letterboxed image that holds the photo.
#pragma once

#include "image/annotation.h"

namespace nnfuzz {

// With no size, it stands for the whole image.
struct Window {
  uint16_t top = 0;
  uint16_t left = 0;
  uint16_t height = 0;
  uint16_t width = 0;

  bool operator==(const Window&) const = default;
  // Whether it lies within such an image, and has a size. The functions below take any other window
  // for the whole image.
  bool is_part_of(Shape image) const {
    return height > 0 && width > 0 && top + height <= image.height && left + width <= image.width;
  }
  Shape shape_in(Shape image) const {
    return is_part_of(image) ? Shape{height, width, image.channels} : image;
  }
  Box box_in(Shape image) const;
};

// It has no size if the image has no bars, or if the photo is null or unknown.
Window photo_window(const Photo* photo, Shape image);

Image cut_out(const Window& window, Shape image, ConstPixels pixels);
void paste(ConstPixels part, const Window& window, Shape image, Pixels pixels);

}  // namespace nnfuzz
