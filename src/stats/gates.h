// Decides whether a run is within the user's limits.
#pragma once

#include <string>
#include <vector>

#include "record/job.h"
#include "stats/rates.h"

namespace nnfuzz {

// What a run measured, as far as a gate is concerned.
struct Evidence {
  struct Other {
    std::string model;
    Estimate unguided;  // disagreement
  };

  std::vector<Job> jobs;
  std::vector<std::string> missing_shards;
  uint64_t used = 0;  // seeds
  uint64_t broken = 0;
  std::vector<Other> others;
};

struct GateResult {
  std::string gate;
  std::string model;  // the other model that it is about, if any
  double value = 0;
  double limit = 0;
  bool complete = false;

  bool within_limit() const { return value <= limit + 1e-12; }
  bool passed() const { return complete && within_limit(); }
};

// By `gates`, and by the strictest of the jobs' own where one is not set.
std::vector<GateResult> apply_gates(const Evidence& evidence, const Gates& gates);

}  // namespace nnfuzz
