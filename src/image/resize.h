// Brings an image to the shape that a model takes, as Pillow and torchvision would.
#pragma once

#include <compare>

#include "image/image.h"

namespace nnfuzz {

struct Framing {
  enum Kind {
    kStretch,
    kCrop,             // by the short side, keeping the centre
    kLetterbox,        // by the long side, in the centre of grey
    kCornerLetterbox,  // the same, at the top left
  };
  // The last is bilinear without antialiasing, as cv2.resize is by default.
  enum Filter { kBilinear, kBicubic, kNearest, kLanczos, kOpenCv };

  Kind kind = kStretch;
  // Of the resized side, what the target keeps. Zero is all for a stretch, and 224/256 for a crop.
  double share = 0;
  Filter filter = kBilinear;
  bool alpha = false;  // an image that has alpha is read as that channel alone

  auto operator<=>(const Framing&) const = default;
  bool pads() const { return kind == kLetterbox || kind == kCornerLetterbox; }
};

// How a model sees a photo.
struct View {
  Shape shape;
  Framing framing;

  bool operator==(const View&) const = default;
};

struct FramedPhoto {
  View view;
  std::vector<uint8_t> pixels;
};

Placement place(Shape from, Shape to, const Framing& framing);

// Converts between grey and RGB and resizes, with antialiasing. An image that already has the
// target's height and width keeps its framing, so fitting twice changes nothing.
void fit_image(Shape from, ConstPixels source, Shape to, const Framing& framing, Pixels target);
// The centre of the image, with that share of each side, enlarged to the image's size.
std::vector<uint8_t> zoomed(Shape shape, ConstPixels image, double share);
// As fit_image, to a place of the caller's choice. On each axis it lies within the target or covers
// it.
void place_image(Shape from, ConstPixels source, Shape to, const Placement& at,
                 Framing::Filter filter, Pixels target);

}  // namespace nnfuzz
