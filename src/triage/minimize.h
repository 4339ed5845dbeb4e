// Reduces a finding to the fewest and mildest steps that still make it fail.
#pragma once

#include <span>

#include "base/console.h"
#include "base/deadline.h"
#include "base/pool.h"
#include "oracle/run_models.h"
#include "store/rebuild.h"

namespace nnfuzz {

struct MinimizeEffort {
  // For each finding. With fewer than it takes, a finding is milder but not minimal.
  size_t tries = SIZE_MAX;
  Deadline deadline;  // a finding that it interrupts is not done
};

// In place. Each result fails in the same way on the unmodified models and meets the constraint; it
// has the hash, distance and predictions of its new image, and the referee's verdict on the
// original. Generated findings stay as they are. Returns how many were done, from the first.
size_t minimize(std::span<Finding> findings, const SeedIndex& seeds, const RunModels& models,
                WorkerPool& pool, Console& console, MinimizeEffort effort = {});

}  // namespace nnfuzz
