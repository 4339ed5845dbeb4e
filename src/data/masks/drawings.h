// The outlines of a whole set, from which its masks are drawn. Its readers share them.
#pragma once

#include "data/form.h"

namespace nnfuzz {

struct Drawings {
  std::vector<BoxedImage> images;  // whose regions have their values in a mask
  Legend legend;
  uint64_t hash = 0;
};

}  // namespace nnfuzz
