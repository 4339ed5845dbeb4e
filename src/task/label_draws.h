// The random order in which a check asks for labels. It depends only on each image and on the
// models' answers for it, so the check that is given the labels can tell which were drawn.
#pragma once

#include "record/finding.h"

namespace nnfuzz {

// From 0 to 1. Of images that are alike in all else, those with the lowest are asked for first.
double label_draw(const Seed& image);

// For boxes, masks or tags: an image is asked for in turn by its draw times this. It runs from 1,
// where the two models' outputs differ much, to 4, where they are nearly the same.
double label_delay(const Seed& image);

}  // namespace nnfuzz
