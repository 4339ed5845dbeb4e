// Looks at a sweep's first images for a model that is fed wrongly. A long sweep of one would be
// time lost, and its verdict wrong.
#pragma once

#include "setup/start.h"

namespace nnfuzz {

struct StartedSweep {
  const RunStore& store;
  const RunModels& models;
  const SeedSource& source;
  WorkerPool& pool;
  Deadline deadline;  // of the command
};

// Warns of what it finds, and keeps that in the job.
void check_set_up(const StartedSweep& sweep, Job& job, Console& console);

}  // namespace nnfuzz
