// The work on a run's findings that needs its models. It is done once and stored, so that a report
// runs no model.
#pragma once

#include <cmath>
#include "base/console.h"
#include "base/pool.h"
#include "oracle/run_models.h"
#include "store/run_store.h"

namespace nnfuzz {

// Blames the other models' layers, measures the headroom's peaks, and shrinks the findings that the
// report shows, unless they are shrunk already. The work is in proportion to the search's, and ends
// after about `seconds`. Ctrl-C leaves the rest undone.
void triage(RunStore& store, const RunModels& models, WorkerPool& pool, Console& console,
            double seconds = INFINITY);

}  // namespace nnfuzz
