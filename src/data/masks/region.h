// What labelling tools draw on an image, and the mask that it makes.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "image/annotation.h"
#include "image/mask.h"

namespace nnfuzz {

using Polygon = std::vector<Point>;

Polygon outline_of(const Box& box);
Polygon ellipse_in(const Box& box);
// Clockwise.
Polygon rotated(Polygon outline, Point pivot, float degrees);

// Pixels, as the lengths of runs that are outside and inside in turn.
struct PixelRuns {
  int64_t left = 0;
  int64_t top = 0;
  int64_t width = 0;
  int64_t height = 0;
  bool by_columns = false;
  std::vector<uint32_t> runs;

  // Adds so many pixels.
  void extend(bool inside, uint32_t count);
};

// An outline, or else a bitmap.
struct Region {
  int32_t label = 0;  // a mask's value
  Polygon outline;
  PixelRuns bitmap;

  Box bounds() const;
};

uint64_t hash_with_region(uint64_t hash, const Region& region);

// Gives `visit` each run of pixels that a region takes, by its row, its first column and its end.
// The region is drawn on an image of that width and height. An outline takes the pixels whose
// centres it holds.
using VisitRun = std::function<void(int y, int first, int end)>;
void each_painted_run(const Region& region, float width, float height, Shape shape,
                      const VisitRun& visit);
// Later regions cover earlier ones, and the rest is 0.
Mask paint_regions(std::span<const Region> regions, float width, float height, Shape shape);

}  // namespace nnfuzz
