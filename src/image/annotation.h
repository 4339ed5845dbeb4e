// What is in an image and where, according to its labels or to a model. Places are in its pixels.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "image/image.h"

namespace nnfuzz {

struct Figure;
struct ValueMap;

struct Point {
  float x = 0;
  float y = 0;
};

struct Box {
  float x1 = 0, y1 = 0, x2 = 0, y2 = 0;

  static Box around(float x, float y, float width, float height) {
    return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
  }
  static Box whole(Shape shape) {
    return {0, 0, static_cast<float>(shape.width), static_cast<float>(shape.height)};
  }
  static Box everywhere() { return {-INFINITY, -INFINITY, INFINITY, INFINITY}; }
  bool operator==(const Box&) const = default;
  float width() const { return std::max(x2 - x1, 0.0F); }
  float height() const { return std::max(y2 - y1, 0.0F); }
  float area() const { return width() * height(); }
  bool holds(Point at) const { return at.x >= x1 && at.y >= y1 && at.x < x2 && at.y < y2; }
  Box scaled(float across, float down) const {
    return {x1 * across, y1 * down, x2 * across, y2 * down};
  }
  Box within(const Box& other) const {
    return {std::max(x1, other.x1), std::max(y1, other.y1), std::min(x2, other.x2),
            std::min(y2, other.y2)};
  }
  // The share of its area that lies in the other.
  float share_in(const Box& other) const { return area() > 0 ? within(other).area() / area() : 0; }
};

inline float iou(const Box& a, const Box& b) {
  const float both = a.within(b).area();
  return both > 0 ? both / (a.area() + b.area() - both) : 0;
}

// Equal cells over an image, without end. By default they are its pixels.
struct Lattice {
  float left = 0, top = 0;  // of the cell in column 0 and row 0
  float across = 1, down = 1;

  // That has so many cells in the box.
  static Lattice over(const Box& box, int columns, int rows) {
    return {box.x1, box.y1, box.width() / static_cast<float>(columns),
            box.height() / static_cast<float>(rows)};
  }
  bool operator==(const Lattice&) const = default;
  // From places that are counted in cells.
  Point carry(Point at) const { return {left + at.x * across, top + at.y * down}; }
  Lattice carry(const Lattice& inner) const {
    const Point start = carry(Point{inner.left, inner.top});
    return {start.x, start.y, inner.across * across, inner.down * down};
  }
  Point corner(int x, int y) const {
    return carry(Point{static_cast<float>(x), static_cast<float>(y)});
  }
  Point centre(int x, int y) const {
    return carry(Point{static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F});
  }
  Box box_of(int columns, int rows) const {
    const Point end = corner(columns, rows);
    return {left, top, end.x, end.y};
  }
};

// The label of an object whose class the model does not have.
constexpr int32_t kOtherClass = -3;

struct Object {
  Box box;
  int32_t label = 0;
  float score = 1;
  // In labels: a crowd, or too little of it shows, so it is neither to be found nor wrong to find.
  // In a prediction: another class scores higher for this box.
  bool minor = false;
  std::shared_ptr<const Figure> figure;  // its mask or key points, if any; see figure.h
};

// A mask's value for a pixel that does not count.
constexpr uint8_t kNoClass = 255;

// Each of the first five members is an optional part. A task uses those that its Parts name, and
// code that warps, draws, stores or exports an annotation handles each part on its own.
struct Annotation {
  std::optional<int32_t> label;  // the class of the whole image
  std::vector<Object> tags;      // any number of labels; one may have a box around its evidence
  std::vector<Object> boxes;
  std::vector<uint8_t> mask;  // a class for each pixel
  std::shared_ptr<const ValueMap> values;

  Box frame;  // the photo, without any letterbox
  // Of a model's boxes: its pipeline drops one that has a higher IoU than this with a better one.
  float most_overlap = INFINITY;
  float pixel_area = 1;  // of one pixel, in those of the photo as it was stored
};

struct Parts {
  bool label = false;
  bool tags = false;
  bool boxes = false;
  bool mask = false;
  bool outlines = false;  // a mask for each box
  bool points = false;    // key points for each box
  bool values = false;    // a feature vector or a map; such a task has no classes

  bool figures() const { return outlines || points; }
  // Whether they say where things are.
  bool located() const { return boxes || mask; }
};

}  // namespace nnfuzz
