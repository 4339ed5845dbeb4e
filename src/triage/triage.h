// The work on a run's findings that needs its models. It is done once and stored, so that a report
// runs no model.
#pragma once

#include "base/console.h"
#include "base/pool.h"
#include "oracle/run_models.h"
#include "store/run_store.h"

namespace nnfuzz {

// Blames the other models' layers, and minimises the first findings that the report shows, unless
// they are minimised already. Ctrl-C leaves the rest undone.
void triage(RunStore& store, const RunModels& models, WorkerPool& pool, Console& console);

}  // namespace nnfuzz
