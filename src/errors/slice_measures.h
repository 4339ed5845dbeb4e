// What the things of a census can be sliced by, and how such slices are named.
#pragma once

#include "errors/slices.h"

namespace nnfuzz {

struct RatedPairing {
  const ReviewedImage* image;
  const Pairing* pairing;
};

struct SliceMeasure {
  Variable variable;
  // Gives a slice of that range its measure, name, rule and fix.
  std::function<WeakSlice(const ValueRange&)> describe;
};

// Those that say most about a cause come first: the user's columns, and then the light.
std::vector<SliceMeasure> slice_measures(const Census& census, std::span<const RatedPairing> things,
                                         Over over, const std::string& noun);

}  // namespace nnfuzz
