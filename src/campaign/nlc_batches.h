// NLC judges a search's inputs in batches, and keeps one only if it raises the sum.
#pragma once

#include <absl/container/flat_hash_set.h>

#include "campaign/evaluator.h"
#include "coverage/covariances.h"

namespace nnfuzz {

// Adds the batches that raise NLC, and marks their candidates. Images whose hashes are `known` are
// left out.
void keep_batches_that_raise_nlc(std::span<Chunk> chunks,
                                 const absl::flat_hash_set<uint64_t>& known, size_t neurons,
                                 Covariances& covariances);

}  // namespace nnfuzz
