// Puts what one model gave in the terms of its run: its classes, and its score threshold.
#pragma once

#include "task/outputs.h"

namespace nnfuzz {

// Of one image in the batch. `map` is ModelSpec::class_map.
void map_classes(const std::vector<int32_t>& map, PredictionBatch& batch, size_t index);

// Multiplies each score's odds, so that a score of `own` becomes one of `run`.
void move_threshold(float own, float run, Annotation& annotation);

}  // namespace nnfuzz
