// Measures of a feature vector that go by its nearest neighbours among the other clean images. Each
// model searches its own vectors of those, as it would in an index that was built anew.
#pragma once

#include "task/task.h"

namespace nnfuzz {

// The neighbours that are kept, whether the nearest is still a near one, and recall at 1. With
// `of_baseline`, the first two are of the second model's neighbours for the same input, and
// otherwise of each model's own for the clean image. Models that were trained apart may well have
// other neighbours, so with labels they go by recall alone.
MetricList neighbour_metrics(bool of_baseline, bool trained_apart);

// The classes that an image's labels give it, in order.
std::vector<int32_t> classes_of(const Annotation& truth);
bool share_a_class(std::span<const int32_t> a, std::span<const int32_t> b);

}  // namespace nnfuzz
