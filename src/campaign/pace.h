// How work is sized to a model's cost. Nothing here depends on the number of threads or on a clock.
#pragma once

#include <cstdint>

#include "model/model.h"
#include "record/settings.h"

namespace nnfuzz {

// Sets the chunk and the round limit.
void set_pace(const Model& model, RunSettings& settings);

// Rounds start small, so that early feedback is quick and a small budget is met closely; their
// sizes are such that a round budget is met exactly.
size_t round_size(const RunSettings& settings, uint64_t inputs_so_far);

}  // namespace nnfuzz
