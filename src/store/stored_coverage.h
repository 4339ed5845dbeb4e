// A run's coverage in its store.
#pragma once

#include "coverage/coverage.h"
#include "store/run_store.h"

namespace nnfuzz {

// The names under which a run keeps one.
struct CoverageNames {
  const char* map;
  const char* covariances;
};
inline constexpr CoverageNames kOfSeeds{stored::kInitialCoverage, stored::kInitialCovariances};
inline constexpr CoverageNames kOfRun{stored::kCoverage, stored::kCovariances};

Coverage get_coverage(const RunStore& store, CoverageNames names);
void put_coverage(RunStore& store, CoverageNames names, const Coverage& coverage);

// That of the seeds and that of the whole, for all the runs' tests together.
std::pair<Coverage, Coverage> merged_coverage(const std::vector<RunStore>& runs);

}  // namespace nnfuzz
