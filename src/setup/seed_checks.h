// Signs in the clean images that a run is set up wrongly, with advice on what would mend it.
#pragma once

#include <vector>

#include "setup/start.h"

namespace nnfuzz {

// Tries the ranges on the seeds. Throws InputError for one of which the constraint refuses all, and
// warns of one that the user chose and of which it refuses much.
void check_ranges(const MutationSettings& settings, ImageSpan seeds, Console& console);

// Throws InputError if the model gets too few of the seeds right to fuzz. Warns of a second model
// that seems to be fed wrongly; and of a model that gives one answer for everything, which it also
// notes in the plan's job, for its gates.
void check_seeds(const RunModels& models, const SeedSource& source, ImageSpan images,
                 const std::vector<Seed>& seeds, RunPlan& plan, WorkerPool& pool, Console& console);

}  // namespace nnfuzz
