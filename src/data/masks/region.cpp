#include "data/masks/region.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/random.h"

namespace nnfuzz {
namespace {

// Calls `visit` with the box of each run's part in one row or column.
template <typename Visit>
void for_each_stretch(const PixelRuns& bitmap, const Visit& visit) {
  const int64_t line = bitmap.by_columns ? bitmap.height : bitmap.width;
  int64_t at = 0;
  for (size_t i = 0; i < bitmap.runs.size(); ++i) {
    const int64_t end = std::min<int64_t>(at + bitmap.runs[i], bitmap.width * bitmap.height);
    while (i % 2 == 1 && at < end) {
      const int64_t count = std::min(end - at, line - at % line);
      const int64_t x = bitmap.left + (bitmap.by_columns ? at / line : at % line);
      const int64_t y = bitmap.top + (bitmap.by_columns ? at % line : at / line);
      visit(Box{static_cast<float>(x), static_cast<float>(y),
                static_cast<float>(x + (bitmap.by_columns ? 1 : count)),
                static_cast<float>(y + (bitmap.by_columns ? count : 1))});
      at += count;
    }
    at = end;
  }
}

// The first of so many pixels whose centre is not before the place.
int first_pixel_from(double place, int count) {
  return place > 0 ? static_cast<int>(std::min<double>(std::ceil(place - 0.5), count)) : 0;
}

void visit_row(Shape shape, int y, double from, double to, const VisitRun& visit) {
  const int first = first_pixel_from(from, shape.width);
  visit(y, first, std::max(first, first_pixel_from(to, shape.width)));
}

void visit_outline(Shape shape, const Region& region, double across, double down,
                   const VisitRun& visit) {
  std::vector<std::pair<int, double>> crossings;  // of the edges with the middle of each row
  for (size_t i = 0; i < region.outline.size(); ++i) {
    Point a = region.outline[i];
    Point b = region.outline[(i + 1) % region.outline.size()];
    if (a.y > b.y) std::swap(a, b);
    const int end = first_pixel_from(b.y * down, shape.height);
    for (int y = first_pixel_from(a.y * down, shape.height); y < end; ++y)
      crossings.emplace_back(y,
                             across * (a.x + (b.x - a.x) * ((y + 0.5) / down - a.y) / (b.y - a.y)));
  }
  std::ranges::sort(crossings);
  for (size_t i = 0; i + 1 < crossings.size(); i += 2)
    visit_row(shape, crossings[i].first, crossings[i].second, crossings[i + 1].second, visit);
}

}  // namespace

Polygon outline_of(const Box& box) {
  return {{box.x1, box.y1}, {box.x2, box.y1}, {box.x2, box.y2}, {box.x1, box.y2}};
}

Polygon ellipse_in(const Box& box) {
  constexpr int kCorners = 128;
  Polygon outline;
  outline.reserve(kCorners);
  for (int i = 0; i < kCorners; ++i) {
    const float angle = 2 * std::numbers::pi_v<float> * i / kCorners;
    outline.push_back({box.x1 + box.width() * (1 + std::cos(angle)) / 2,
                       box.y1 + box.height() * (1 + std::sin(angle)) / 2});
  }
  return outline;
}

Polygon rotated(Polygon outline, Point pivot, float degrees) {
  if (degrees == 0) return outline;
  const float angle = degrees * std::numbers::pi_v<float> / 180;
  for (Point& corner : outline) {
    const float x = corner.x - pivot.x;
    const float y = corner.y - pivot.y;
    corner = {pivot.x + x * std::cos(angle) - y * std::sin(angle),
              pivot.y + x * std::sin(angle) + y * std::cos(angle)};
  }
  return outline;
}

void PixelRuns::extend(bool inside, uint32_t count) {
  while (runs.empty() || (runs.size() % 2 == 0) != inside) runs.push_back(0);
  runs.back() += count;
}

Box Region::bounds() const {
  Box all{INFINITY, INFINITY, -INFINITY, -INFINITY};
  const auto add = [&](const Box& box) {
    all = {std::min(all.x1, box.x1), std::min(all.y1, box.y1), std::max(all.x2, box.x2),
           std::max(all.y2, box.y2)};
  };
  for (const auto [x, y] : outline) add({x, y, x, y});
  for_each_stretch(bitmap, add);
  return all.x1 <= all.x2 ? all : Box{};
}

uint64_t hash_with_region(uint64_t hash, const Region& region) {
  hash = split_key(hash, region.label, region.bitmap.left, region.bitmap.top);
  for (const auto [x, y] : region.outline)
    hash = split_key(hash, std::bit_cast<uint32_t>(x), std::bit_cast<uint32_t>(y));
  for (const uint32_t run : region.bitmap.runs) hash = split_key(hash, run);
  return hash;
}

void each_painted_run(const Region& region, float width, float height, Shape shape,
                      const VisitRun& visit) {
  const double across = 1.0 * shape.width / width;
  const double down = 1.0 * shape.height / height;
  visit_outline(shape, region, across, down, visit);
  for_each_stretch(region.bitmap, [&](const Box& box) {
    const int end = first_pixel_from(box.y2 * down, shape.height);
    for (int y = first_pixel_from(box.y1 * down, shape.height); y < end; ++y)
      visit_row(shape, y, box.x1 * across, box.x2 * across, visit);
  });
}

Mask paint_regions(std::span<const Region> regions, float width, float height, Shape shape) {
  Mask mask{shape.height, shape.width, std::vector<int32_t>(shape.size() / shape.channels)};
  for (const Region& region : regions) {
    each_painted_run(region, width, height, shape, [&](int y, int first, int end) {
      std::fill_n(mask.values.begin() + int64_t{y} * mask.width + first, end - first, region.label);
    });
  }
  return mask;
}

}  // namespace nnfuzz
