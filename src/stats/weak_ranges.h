// Finds the ranges of some variables in which a model surely does worse. Each range is chosen on a
// random half of the images and tested on the other, both ways round. docs/methods.md has the
// method.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "base/pool.h"

namespace nnfuzz {

// An image, or an object in one. Those of one image may succeed or fail together.
struct RatedThing {
  uint32_t image = 0;
  float credit = 0;  // from 0 to 1
};

struct Variable {
  std::vector<double> values;  // by thing; NaN where it is unknown
  // The ranges to try: those at either end, those in the middle, and each value alone.
  bool ends = true;
  bool bands = false;
  bool levels = false;
};

struct ValueRange {
  size_t variable = 0;
  double low = -INFINITY;
  double high = INFINITY;

  bool holds(double value) const { return value >= low && value <= high; }
};

struct WeakRange : ValueRange {
  std::vector<ValueRange> alike;  // other confirmed ranges, whose weakness this one accounts for
};

// The things of one image are next to each other. Where ranges explain the same weakness about
// equally well, that of the earliest variable stands for them. If no variable matters, the chance
// of any result is at most `risk`. The clearest comes first.
std::vector<WeakRange> find_weak_ranges(std::span<const RatedThing> things,
                                        std::span<const Variable> variables, double risk,
                                        uint64_t key, WorkerPool& pool);

}  // namespace nnfuzz
