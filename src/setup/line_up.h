// Sets a run's models and its data up so that each model runs as it ships: with its own framing,
// size and classes.
#pragma once

#include "setup/start.h"

namespace nnfuzz {

// `source` comes with the options of the main model, and leaves with those of the run.
RunModels line_up(RunPlan& plan, Model main, std::vector<Model> others,
                  std::optional<Model> referee, SeedSource& source, WorkerPool& pool,
                  Console& console);

// Has the data read for a run of whole photos, at that shape.
void read_whole_photos(const RunModels& models, Shape shape, bool swept, DataOptions& options);

}  // namespace nnfuzz
