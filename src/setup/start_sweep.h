// Starts a sweep or a check, and finds its data again to resume it.
#pragma once

#include "setup/start.h"

namespace nnfuzz {

// Runs no image. `reader` was opened on `source`.
RunStore start_sweep(RunPlan plan, const RunModels& models, const SeedSource& source,
                     const DataReader& reader, WorkerPool& pool, Console& console);

// Throws InputError if the data is gone or has changed. Extends the job's fingerprint to its
// budget.
std::unique_ptr<DataReader> reopen_data(const RunStore& store, const RunModels& models, Job& job,
                                        WorkerPool& pool, Console& console);

}  // namespace nnfuzz
