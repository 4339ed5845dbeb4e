// Brings an image to the shape that a model takes, as Pillow and torchvision would.
#pragma once

#include "image/image.h"

namespace nnfuzz {

enum class Framing {
  kStretch,     // resize to the target's height and width
  kCentreCrop,  // resize the short side to 256/224 of the target, then crop the centre
};

// Converts between grey and RGB and resizes (bilinear, antialiased). An image that already has the
// target's height and width keeps its framing, so fitting twice changes nothing.
void fit_image(Shape from, ConstPixels source, Shape to, Framing framing, Pixels target);

}  // namespace nnfuzz
