// Average precision on all the random halves at once, which is most of the work of a detector's
// summary. Each half is a lane of a vector, and every CPU gives the same bits.
#pragma once

#include "task/pooled_metric.h"

namespace nnfuzz {

// The mean over the first `thresholds` of IoU. The hits come best first, and `truths` is the number
// of labelled objects in each half.
std::array<float, kHalves> average_precision_of_halves(std::span<const PooledHit> hits,
                                                       const std::array<float, kHalves>& truths,
                                                       int thresholds);

}  // namespace nnfuzz
