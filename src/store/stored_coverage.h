// A run's coverage in its store.
#pragma once

#include <set>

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

// The coverage of several runs' tests together. A covariance, unlike a map, changes when a test is
// counted twice. So a run that repeats others is left out of it, and so are seeds already met.
class MergedCoverage {
 public:
  // Throws InputError for runs with NLC of which one repeats only part of another.
  explicit MergedCoverage(const std::vector<RunStore>& runs);

  // Each of those runs, once.
  void add(const RunStore& run);
  void put(RunStore& merged) const;

 private:
  Coverage seeds_;
  Coverage all_;
  std::set<const RunStore*> repeats_;
  std::set<const RunStore*> seed_repeats_;  // the other runs whose seeds are all met elsewhere
};

}  // namespace nnfuzz
