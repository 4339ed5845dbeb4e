// The command that says why a check's two models differ.
#pragma once

#include "record/job.h"
#include "record/settings.h"

namespace nnfuzz {

// For a shell. It runs the models as the check did.
std::string diagnose_command(const RunSettings& settings, const std::vector<Job>& jobs);

}  // namespace nnfuzz
