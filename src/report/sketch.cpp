#include "report/sketch.h"

#include "image/resize.h"

namespace nnfuzz {

Sketch::Sketch(Shape shape, ConstPixels pixels, int most_side) {
  const int side = std::max(shape.height, shape.width);
  const int shown = std::clamp(side, 192, most_side);
  image_.shape = {std::max(1, shape.height * shown / side), std::max(1, shape.width * shown / side),
                  3};
  image_.pixels.resize(image_.shape.size());
  fit_image(shape, pixels, image_.shape, {}, image_.pixels);
  pixels_ = Lattice::over(Box::whole(shape), image_.shape.width, image_.shape.height);
}

void Sketch::outline(const Box& given, Tint tint, int thickness) {
  const Shape shape = image_.shape;
  const auto edge = static_cast<float>(thickness);
  const Box box = given.scaled(1 / pixels_.across, 1 / pixels_.down)
                      .within({edge, edge, shape.width - edge, shape.height - edge});
  if (!(box.area() > 0)) return;
  const auto [x1, y1, x2, y2] = std::array{static_cast<int>(box.x1), static_cast<int>(box.y1),
                                           static_cast<int>(box.x2), static_cast<int>(box.y2)};
  for (int y = y1 - thickness; y < y2 + thickness; ++y) {
    for (int x = x1 - thickness; x < x2 + thickness; ++x) {
      if (x < x1 || x >= x2 || y < y1 || y >= y2) paint(x, y, tint, 1);
    }
  }
}

void Sketch::region(const Box& within, Tint tint, float wash,
                    const std::function<bool(Point)>& holds) {
  const Shape shape = image_.shape;
  const auto at = [&](int x, int y) {
    return holds(
        pixels_.centre(std::clamp(x, 0, shape.width - 1), std::clamp(y, 0, shape.height - 1)));
  };
  const CellRange range(pixels_, within.within(pixels_.box_of(shape.width, shape.height)));
  for (int y = range.top; y < range.bottom; ++y) {
    for (int x = range.left; x < range.right; ++x) {
      if (at(x, y))
        paint(x, y, tint, at(x - 1, y) && at(x + 1, y) && at(x, y - 1) && at(x, y + 1) ? wash : 1);
    }
  }
}

void Sketch::figure(const Object& object, Tint tint, float wash) {
  if (!object.figure) return;
  if (const std::optional<Silhouette>& mask = object.figure->silhouette)
    region(mask->bounds(), tint, wash, [&](Point at) { return mask->holds(at); });
  const std::vector<KeyPoint>& points = object.figure->points;
  for (const auto [first, second] : limbs_of(points.size())) {
    const auto [from, to] = std::array{points[first].at, points[second].at};
    if (std::min(points[first].seen, points[second].seen) < kSurePoint) continue;
    const float steps =
        std::clamp(std::hypot(to.x - from.x, to.y - from.y) / pixels_.across, 1.0F, 2048.0F);
    for (int step = 0; static_cast<float>(step) < steps; ++step) {
      const float share = static_cast<float>(step) / steps;
      dot({std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)}, tint, 0.75F);
    }
  }
  // Otherwise a skeleton whose sides are swapped would look right.
  const std::vector<int> twins = mirrored_points(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    if (points[i].seen < kSurePoint) continue;
    const bool is_left = !twins.empty() && std::cmp_greater(twins[i], i);
    dot(points[i].at, tint, is_left ? 2.5F : 1.5F);
    if (is_left) dot(points[i].at, {255, 255, 255}, 1.5F);
  }
}

void Sketch::inset(const ValueMap& map) {
  constexpr float kShare = 0.4F;
  const Box whole = pixels_.box_of(image_.shape.width, image_.shape.height);
  const CellRange range(pixels_,
                        Box{whole.x2 * (1 - kShare), whole.y2 * (1 - kShare), whole.x2, whole.y2});
  std::vector<float> values;
  for (int y = range.top; y < range.bottom; ++y) {
    for (int x = range.left; x < range.right; ++x) {
      const Point at = pixels_.centre(x - range.left, y - range.top);
      const size_t count = values.size() + 1;
      map.sample({at.x / kShare, at.y / kShare}, values);
      values.resize(count);
    }
  }
  if (values.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(values);
  auto value = values.begin();
  for (int y = range.top; y < range.bottom; ++y) {
    for (int x = range.left; x < range.right; ++x) {
      const float share = (*value++ - lowest) / (highest - lowest);
      const auto grey = static_cast<uint8_t>(share > 0 ? 255 * std::min(share, 1.0F) : 0);
      paint(x, y, {grey, grey, grey}, 1);
    }
  }
}

void Sketch::dot(Point at, Tint tint, float radius) {
  const CellRange range(
      {}, Box::around(at.x / pixels_.across, at.y / pixels_.down, 2 * radius, 2 * radius)
              .within(Box::whole(image_.shape)));
  for (int y = range.top; y < range.bottom; ++y) {
    for (int x = range.left; x < range.right; ++x) paint(x, y, tint, 1);
  }
}

void Sketch::paint(int x, int y, Tint tint, float share) {
  uint8_t* pixel = &image_.pixels[(static_cast<size_t>(y) * image_.shape.width + x) * 3];
  for (size_t c = 0; c < 3; ++c)
    pixel[c] = static_cast<uint8_t>(pixel[c] + share * (tint[c] - pixel[c]));
}

}  // namespace nnfuzz
