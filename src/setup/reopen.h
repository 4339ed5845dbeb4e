// Finds a sweep's data again, to resume it.
#pragma once

#include "setup/start.h"

namespace nnfuzz {

// Where it is now, and how the run read it.
SeedSource recorded_source(const RunStore& store, const RunModels& models);

// Throws InputError if the data is gone or has changed. Extends the job's fingerprint to its
// budget.
std::unique_ptr<DataReader> reopen_data(const RunStore& store, const SeedSource& source, Job& job,
                                        WorkerPool& pool, Console& console);

}  // namespace nnfuzz
