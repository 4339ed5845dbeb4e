// A neuron is a mean, and what overflows is a single value. This reads those on the headroom's
// images.
#pragma once

#include "base/pool.h"
#include "model/model.h"
#include "store/rebuild.h"

namespace nnfuzz {

// Fills in each layer's peak, over the images of up to `most` layers: those with the highest
// values.
void measure_peaks(Headroom& headroom, const SeedIndex& seeds, const Model& model, size_t most,
                   WorkerPool& pool);

}  // namespace nnfuzz
