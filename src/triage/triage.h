// The work on a run's findings that needs its models. It is done once and stored, so that a report
// runs no model.
#pragma once

#include "base/console.h"
#include "base/deadline.h"
#include "base/pool.h"
#include "oracle/run_models.h"
#include "store/rebuild.h"

namespace nnfuzz {

// Blames the other models' layers, measures the headroom's peaks, and shrinks the findings that the
// report shows, unless they are shrunk already. The work is in proportion to the search's. The
// deadline or Ctrl-C leaves the rest undone, and the console is told so.
void triage(RunStore& store, const RunModels& models, WorkerPool& pool, Console& console,
            const Deadline& deadline = {});

// A neuron is a mean, and what overflows is a single value. This fills in each layer's peak, over
// the images of up to `most` layers: those with the highest values. After the first two, it stops
// at the deadline.
void measure_peaks(Headroom& headroom, const SeedIndex& seeds, const Model& model, size_t most,
                   WorkerPool& pool, const Deadline& deadline);

}  // namespace nnfuzz
