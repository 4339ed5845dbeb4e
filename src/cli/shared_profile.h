// `nnfuzz fuzz --write-profile`: one profile for all of a run's shards.
#pragma once

#include "flags/command.h"
#include "setup/start.h"

namespace nnfuzz {

// Writes the ranges that the run would measure at its start, if it would measure any, and prints
// whether it did. Returns the exit code.
int write_shared_profile(Context& context, const std::string& out, const RunPlan& plan,
                         const Model& model, const SeedSource& seeds, const ProfileSource& source,
                         bool force);

}  // namespace nnfuzz
