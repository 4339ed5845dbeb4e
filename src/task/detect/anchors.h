// The grids of feature pyramids, to whose cells some heads' boxes are relative.
#pragma once

#include "task/detect/box_layout.h"

namespace nnfuzz {

struct GridLevel {
  int stride = 0;
  std::vector<float> sizes;  // of each cell's anchors, in pixels
};
using Grid = std::vector<GridLevel>;

// The usual pyramids, with so many anchors of a stride's size in each cell.
std::vector<Grid> plain_grids(int per_cell);

// The anchors of the first grid that has so many rows in each level, or in all together. They lie
// at that share of their cells. Empty if no grid fits.
std::vector<std::vector<Anchor>> anchors_for(std::span<const int64_t> rows,
                                             const std::vector<Grid>& grids, float centre,
                                             Shape input);

// Whether one of the usual pyramids has so many rows.
bool fills_a_pyramid(int64_t rows, int per_cell, Shape input);

}  // namespace nnfuzz
