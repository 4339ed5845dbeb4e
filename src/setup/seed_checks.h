// Signs in the clean images that a run is set up wrongly, with advice on what would mend it.
#pragma once

#include <vector>

#include "setup/start.h"

namespace nnfuzz {

// Throws InputError if the model gets too few of the seeds right to fuzz.
void check_accuracy(const Model& model, const SeedSource& source, const std::vector<Seed>& seeds,
                    const RunPlan& plan, WorkerPool& pool, Console& console);

// A second model that is fed wrongly would pass for a very bad copy.
void check_others(const RunModels& models, const SeedSource& source, const std::vector<Seed>& seeds,
                  bool labelled, WorkerPool& pool, Console& console);

// A model that gives one answer for everything cannot be broken, and agrees with any other that
// does. Notes the cause in the plan's job, for its gates.
void check_answers(const Model& model, const SeedSource& source, ImageSpan images,
                   const std::vector<int32_t>& answers, RunPlan& plan, WorkerPool& pool,
                   Console& console);

}  // namespace nnfuzz
