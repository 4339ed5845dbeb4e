// One object's mask. It has a lattice of its own, so that it keeps the detail of the photo as it is
// stored, whatever size the model takes.
#pragma once

#include <functional>
#include <memory>

#include "image/annotation.h"

namespace nnfuzz {

// Cells side by side in a row, up to but not including `end`.
struct CellRun {
  int16_t y = 0;
  int16_t first = 0;
  int16_t end = 0;
};

// The cells whose centres a box holds. The right and bottom ones are not included.
struct CellRange {
  int left = 0, top = 0, right = 0, bottom = 0;

  CellRange(const Lattice& lattice, const Box& box);
};

struct Silhouette {
  Lattice lattice;
  std::vector<CellRun> runs;  // row by row, from the left; no two touch

  // Of the cells within that box whose centres pass the test.
  static Silhouette traced(const Lattice& lattice, const Box& within,
                           const std::function<bool(Point)>& is_inside);
  // From runs in any order, which may overlap.
  static Silhouette joined(const Lattice& lattice, std::vector<CellRun> runs);

  // Adds cells that come after all that it has.
  void add(int y, int first, int end);
  int64_t cells() const;
  float area() const { return static_cast<float>(cells()) * lattice.across * lattice.down; }
  Box bounds() const;
  bool holds(Point point) const;
  // Its part within that box, on another lattice.
  Silhouette redrawn(const Lattice& other, const Box& within) const;
};

// Of two that are on one lattice.
int64_t shared_cells(const Silhouette& a, const Silhouette& b);

// A mask as a model gives it: a weighted sum of planes, which is above `level` inside the object.
// A model has hundreds of candidates, so a mask is drawn only when it is asked for.
struct MaskField {
  struct Planes {
    int height = 0;
    int width = 0;
    std::vector<float> values;  // plane by plane
  };

  std::shared_ptr<const Planes> planes;
  std::vector<float> weights;
  float level = 0;
  Lattice lattice;  // of the planes' values

  // Enlarges the sum bilinearly.
  Silhouette drawn(const Lattice& other, const Box& within) const;
};

// One polygon along the edges of its cells. Any holes and further parts are joined to it by lines
// that have no area, as YOLO's labels need.
std::vector<Point> polygon_around(const Silhouette& silhouette);

}  // namespace nnfuzz
