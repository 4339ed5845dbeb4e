// A mask beside its labels.
#pragma once

#include "task/review.h"

namespace nnfuzz {

// It has a pairing for each two classes that share a pixel. That of a labelled class with itself is
// rated by its IoU. An empty `predicted` is of outputs that are not finite.
Review review_mask(const std::vector<uint8_t>& labelled, const std::vector<uint8_t>& predicted,
                   Shape shape);

}  // namespace nnfuzz
