// The commonest feed, with vector instructions: float32 values, one channel after another.
#pragma once

#include "image/image.h"
#include "record/model_spec.h"

namespace nnfuzz {

// Gives exactly the values of Preprocess::apply. Returns false, and writes nothing, for an image
// that is smaller than a vector.
bool write_float_planes(Shape shape, ConstPixels pixels, const Preprocess& preprocess,
                        float* values);

}  // namespace nnfuzz
