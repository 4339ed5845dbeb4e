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
  enum Filter { kBilinear, kBicubic, kNearest, kLanczos };

  Kind kind = kStretch;
  // Of the resized side, what the target keeps. Zero is all for a stretch, and 224/256 for a crop.
  double share = 0;
  Filter filter = kBilinear;
  bool alpha = false;  // an image that has alpha is read as that channel alone

  auto operator<=>(const Framing&) const = default;
};

// The size that an image is resized to, and where its top left corner then lies in the target.
struct Placement {
  int64_t height = 0;
  int64_t width = 0;
  int64_t top = 0;
  int64_t left = 0;
};

Placement place(Shape from, Shape to, const Framing& framing);

// Converts between grey and RGB and resizes, with antialiasing. An image that already has the
// target's height and width keeps its framing, so fitting twice changes nothing.
void fit_image(Shape from, ConstPixels source, Shape to, const Framing& framing, Pixels target);

}  // namespace nnfuzz
