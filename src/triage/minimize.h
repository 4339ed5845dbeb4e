// Reduces a finding to the fewest and mildest steps that still make it fail.
#pragma once

#include <span>

#include "base/console.h"
#include "oracle/examiner.h"
#include "store/rebuild.h"

namespace nnfuzz {

// In place. Each result fails in the same way on the unmodified models and meets the constraint; it
// has the hash, distance and opinions of its new image, and the referee's verdict on the original.
// Generated findings stay as they are.
void minimize(std::span<Finding> findings, const SeedIndex& seeds, const RunModels& models,
              WorkerPool& pool, Console& console);

}  // namespace nnfuzz
