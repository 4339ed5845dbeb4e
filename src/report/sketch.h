// An image at the size that reports show, with marks on it. Places are in the image's own pixels.
#pragma once

#include <array>
#include <functional>

#include "image/figure.h"
#include "image/value_map.h"

namespace nnfuzz {

using Tint = std::array<uint8_t, 3>;

class Sketch {
 public:
  Sketch(Shape shape, ConstPixels pixels, int most_side);

  // Outside the box, so that it hides nothing of the object.
  void outline(const Box& given, Tint tint, int thickness);
  // A solid rim around a wash of that strength, wherever `holds` within the box.
  void region(const Box& within, Tint tint, float wash, const std::function<bool(Point)>& holds);
  // Its mask, with that wash, and its skeleton.
  void figure(const Object& object, Tint tint, float wash);
  // The map's first channel in grey, from its lowest value to its highest, in the lower right.
  void inset(const ValueMap& map);

  Image take() { return std::move(image_); }

 private:
  void dot(Point at, Tint tint, float radius);
  void paint(int x, int y, Tint tint, float share);

  Image image_;
  Lattice pixels_;  // those of image_, in the source's
};

}  // namespace nnfuzz
