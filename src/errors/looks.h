// How a photo looks, in a few numbers.
#pragma once

#include "image/window.h"

namespace nnfuzz {

struct Looks {
  double brightness = 0;  // the mean grey level
  double contrast = 0;    // the deviation of the grey levels
  double sharpness = 0;   // the root mean square of their Laplacian, over the contrast
  // These three are shares of the photo's own light, so that darkening it leaves them as they are.
  double saturation = 0;
  double warmth = 0;     // red less blue
  double greenness = 0;  // green less the mean of those two
};

// Of that part of the image.
Looks looks_of(Shape shape, ConstPixels pixels, const Window& window);

}  // namespace nnfuzz
