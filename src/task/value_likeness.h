// How alike two vectors or maps are.
#pragma once

#include "image/value_map.h"
#include "transform/motion.h"

namespace nnfuzz {

// From -1 to 1, and zero if their sizes do not allow it. Vectors go by their cosine. So do relative
// maps, once each has lost its mean. Other maps must agree in scale and level too, and go by Lin's
// concordance. Maps are compared where they overlap, within `frame`.
float similarity(const ValueMap& values, const ValueMap& reference,
                 const Box& frame = Box::everywhere());

// The same for a mutant's values, beside those of its seed. What the motion has filled in or
// covered does not count. A warp changes how far things seem, so after one any map is taken for
// relative.
float similarity(const ValueMap& values, const ValueMap& of_seed, const Box& frame,
                 const Motion& motion);

}  // namespace nnfuzz
