// The masks and key points of labelled objects: as a file has them, and in an image's pixels.
#pragma once

#include "data/masks/region.h"
#include "image/exif.h"
#include "image/figure.h"

namespace nnfuzz {

// In the size that the labels give the image.
struct LabelledFigure {
  std::vector<Region> parts;
  std::vector<float> numbers;  // of its key points: x, y and perhaps whether it is seen, for each
  float area = 0;              // zero if it is not given

  // Whether its numbers are those of so many points.
  bool has_points(size_t count) const {
    return count > 0 && (numbers.size() == 2 * count || numbers.size() == 3 * count);
  }
};

// Whether the parts are only an upright rectangle.
bool is_only_a_box(std::span<const Region> parts);

// Where a photo's labels end up in the image that is handed out.
struct LabelPlacing {
  float width = 1;  // that the labels give the photo
  float height = 1;
  Turn turn;     // that they have yet to follow
  Shape stored;  // the upright photo's size
  Box photo;     // its place in the image
  Box frame;     // the part of that which the image has
};

// A mask is drawn on the photo's own pixels, unless that is very large. Null if there is neither a
// mask nor so many points. `box` is the object's, in the image.
std::shared_ptr<const Figure> placed_figure(const LabelledFigure& labels, size_t points,
                                            const Box& box, const LabelPlacing& placing);

}  // namespace nnfuzz
