// Numbers that mean something only beside a reference: a feature vector, or a map over the image.
#pragma once

#include "image/annotation.h"

namespace nnfuzz {

// What --decode calls a head that gives a map, and not a vector.
inline constexpr std::string_view kMapHead = "map";

// A vector is a map of one cell.
struct ValueMap {
  int height = 1;
  int width = 1;
  Lattice lattice;
  bool relative = false;      // its scale and its zero mean nothing
  std::vector<float> values;  // cell by cell, with the channels of each together

  bool is_vector() const { return height == 1 && width == 1; }
  size_t channels() const { return values.size() / height / width; }
  Box box() const { return lattice.box_of(width, height); }
  // Adds the values at that place to `all`. They are bilinear, and level beyond the outer cells.
  void sample(Point point, std::vector<float>& all) const;
  // With squares of cells averaged, so that no side has more than so many.
  ValueMap reduced(int side) const;
};

}  // namespace nnfuzz
