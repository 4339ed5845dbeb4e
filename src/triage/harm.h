// What each layer of a second model does to the task's scores. Private to this folder.
//
// The main model is given one layer of the second at a time, by adding that layer's own error to
// its tensor. Where there are many layers, groups of them are tried, and the worst groups halved.
#pragma once

#include "base/deadline.h"
#include "base/pool.h"
#include "task/divergence.h"
#include "triage/layer_pairs.h"

namespace nnfuzz {

// Of one image.
struct LayerErrors {
  NamedTensor input;
  // For each pair, the second model's values less the main model's, given the main model's inputs.
  // One with no values has no error.
  std::vector<Tensor> errors;
};

// For each pair, its share of the harm; all are zero if there is none. A layer that was only tried
// in a group has an equal part of the group's. At the deadline, no more groups are halved.
// `divergence` has noted some outputs of the second model.
std::vector<double> measure_harm(const Model& main, const LayerPairs& pairs,
                                 std::span<const LayerErrors> images, Divergence divergence,
                                 WorkerPool& pool, const Deadline& deadline);

}  // namespace nnfuzz
