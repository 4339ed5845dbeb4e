// What `errors` makes of feature vectors: each image is taken for the class of its nearest
// neighbour.
#pragma once

#include "task/review.h"

namespace nnfuzz {

// Each review comes with its direction and a pairing for each of its classes. It is left with one
// pairing, or with none if no other image has such a class.
void review_by_neighbours(std::span<Review* const> reviews);

}  // namespace nnfuzz
