// Starts a sweep or a check, and finds its data again to resume it.
#pragma once

#include "setup/start.h"

namespace nnfuzz {

// The shape that suits all the models: the largest, so that none sees an enlarged image.
Shape swept_shape(const RunModels& models);

// Reads only the data's labels. `reader` was opened on `source`.
RunStore start_sweep(RunPlan plan, const RunModels& models, const SeedSource& source,
                     const DataReader& reader, Console& console);

// Throws InputError if the data is gone or has changed.
std::unique_ptr<DataReader> reopen_data(const RunStore& store, const Model& model, WorkerPool& pool,
                                        Console& console);

}  // namespace nnfuzz
