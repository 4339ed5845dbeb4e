// The files that a run was made from, so that no later command writes over one.
#pragma once

#include <string>

#include "store/run_store.h"

namespace nnfuzz {

// To be stored as stored::kInputs: all that this process has read, and where the run is.
std::string encode_inputs(const RunFolder& folder);

// Protects the run's own files and its inputs, both where they were and where they would be had
// they moved with it. Throws InputError if one is claimed as an output.
void protect_run(const RunStore& store);

}  // namespace nnfuzz
