// Changes to batches of images (NCHW, from 0 to 1) that gradients pass through.
#pragma once

#include "learn/fit.h"
#include "learn/torch/aten.h"

namespace nnfuzz {

// Changes each image in a random way of its own.
at::Tensor augment(const at::Tensor& images, const Augmentation& limits);

// Shifts each eighth of the images by whole pixels of its own, up to a sixteenth of the side.
at::Tensor slide(const at::Tensor& images);

// Shifts the images by one pixel, an eighth of them in each direction, and adds faint noise.
// `turn` decides which eighth goes where.
at::Tensor shake(const at::Tensor& images, size_t turn);

// How far the images are, on average, more specked than is usual among the real ones.
at::Tensor excess_specks(const at::Tensor& images, const at::Tensor& real);

}  // namespace nnfuzz
