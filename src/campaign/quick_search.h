// A margin search that stores nothing, for when only its outcome matters.
#pragma once

#include <vector>
#include "base/pool.h"
#include "data/dataset.h"
#include "runtime/model.h"
#include "transform/mutation.h"

namespace nnfuzz {

// For each image, whether the model gets it wrong, as it is or in any mutant among `inputs`. The
// search is that of `fuzz`, and the model taps its logits. Throws Interrupted on Ctrl-C.
std::vector<bool> quick_search(const Model& model, const Samples& images,
                               const MutationSettings& mutation, size_t inputs, uint64_t key,
                               WorkerPool& pool);

}  // namespace nnfuzz
