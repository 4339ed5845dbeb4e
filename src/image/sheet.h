// Contact sheets: a grid of images with captions, as one PNG.
#pragma once

#include <string>
#include <vector>

#include "image/image.h"

namespace nnfuzz {

struct Tile {
  Image image;          // with no pixels, the cell stays blank
  std::string caption;  // drawn whole below it, in as many lines as that takes
  bool alert = false;   // draws the frame and caption in red
};

// For a caption: the class's name, or its number if that name is absurdly long or has letters that
// the font lacks.
std::string legible_name(const std::string& name, int label);

// Lays tiles out row by row, scaled to a size that is easy to look at. Columns are spaced in groups
// of `group` (2 sets a seed beside its finding).
std::string contact_sheet_png(const std::vector<Tile>& tiles, int columns, int group = 1,
                              int largest_side = 256);

}  // namespace nnfuzz
