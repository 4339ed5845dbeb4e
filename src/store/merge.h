// Unites runs. The result does not depend on their order, or on how often one is given.
#pragma once

#include <vector>

#include "store/run_store.h"

namespace nnfuzz {

// Throws InputError for runs of different models, data or settings. `settings` are those of any of
// the runs, with its files recorded as the merged run should find them.
RunStore merge_runs(const std::vector<RunStore>& runs, const RunFolder& out,
                    const RunSettings& settings);

}  // namespace nnfuzz
