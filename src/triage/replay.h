// Runs a run's findings again, one image at a time on unmodified models.
#pragma once

#include <span>
#include <vector>

#include "base/console.h"
#include "base/pool.h"
#include "oracle/run_models.h"
#include "store/rebuild.h"

namespace nnfuzz {

// Where the run's images cannot be framed just as that model frames photos.
void warn_of_framing(const RunStore& store, const Model& model, Console& console);

// Whether each finding still fails on the run's own models.
std::vector<uint8_t> replay(std::span<const Finding> findings, const SeedIndex& seeds,
                            const RunModels& models, WorkerPool& pool, Console& console);

// Whether each fails on another model: gives non-finite scores, or not the expected label. For a
// disagreement the model stands in for the one tested against, and must give the main model's
// label.
std::vector<uint8_t> replay_on(std::span<const Finding> findings, const SeedIndex& seeds,
                               const Model& model, WorkerPool& pool, Console& console);

}  // namespace nnfuzz
