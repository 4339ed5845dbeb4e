// The summary's entry for one model that a run was tested against.
#pragma once

#include <set>
#include <vector>

#include "base/json.h"
#include "record/finding.h"
#include "record/settings.h"

namespace nnfuzz {

// Counts the findings on which one other model differs from the main one.
class Disagreements {
 public:
  explicit Disagreements(size_t other) : other_(other) {}

  void add(const Finding& finding);
  // These counts, and the rates on the clean seeds and the unguided sample.
  Json summarize(const RunSettings& settings, const std::vector<Seed>& seeds,
                 const std::vector<Observation>& sample) const;

 private:
  size_t other_;
  std::set<int64_t> seeds_;
  std::set<int64_t> confident_seeds_;
  uint64_t findings_ = 0;
  uint64_t confident_ = 0;
  uint64_t regressions_ = 0;
  uint64_t fixes_ = 0;
};

}  // namespace nnfuzz
