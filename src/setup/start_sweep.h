// Starts a sweep or a check.
#pragma once

#include "setup/start.h"

namespace nnfuzz {

// Runs no image. `reader` was opened on `source`.
RunStore start_sweep(RunPlan plan, const RunModels& models, const SeedSource& source,
                     const DataReader& reader, WorkerPool& pool, Console& console);

}  // namespace nnfuzz
