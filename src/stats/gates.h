// Decides whether a run is within the user's limits. A gate passes only on enough evidence.
#pragma once

#include <string>
#include <vector>

#include "record/finding.h"
#include "record/job.h"
#include "stats/rates.h"

namespace nnfuzz {

struct SeedCounts {
  uint64_t given = 0;
  uint64_t used = 0;
  uint64_t tried = 0;  // those that broke or had kFairTries mutants
  uint64_t broken = 0;
};

// What a run measured, as far as a gate is concerned.
struct Evidence {
  struct Other {
    std::string model;
    Estimate clean;  // disagreement
    Estimate unguided;
  };

  std::vector<Job> jobs;
  bool merged = false;
  bool early = false;        // it is a look at a run that is still going
  uint64_t unreadable = 0;   // images
  bool by_baseline = false;  // it is the baseline whose answers are counted here
  std::vector<std::string> missing_shards;
  SeedCounts seeds;
  uint64_t non_finite_seeds = 0;
  // The main model gives nearly every seed one answer, and no labels vouch for that.
  bool one_answer = false;
  std::vector<Other> others;
};

struct GateResult {
  std::string gate;
  std::string model;  // the other model that it is about, if any
  Estimate rate;
  std::string unit;  // what the rate counts
  double limit = 0;
  std::vector<std::string> missing;  // each lack of evidence, with the flag that supplies it

  bool complete() const { return missing.empty(); }
  bool within_limit() const { return rate.value <= limit + 1e-12; }
  bool passed() const { return complete() && within_limit(); }
};

// By `gates`, and by the strictest of the jobs' own where one is not set.
std::vector<GateResult> apply_gates(const Evidence& evidence, const Gates& gates);

// That limit, as given or else as the strictest job has it.
std::optional<double> limit_of(const std::vector<Job>& jobs, const Gates& given,
                               std::optional<double> Gates::* gate);
// What stands in the way of any verdict on the run.
std::vector<std::string> run_lacks(const Evidence& evidence, const Gates& given, double max_lost);

// The unguided mutants that a gate on disagreement wants: enough to expect ten at its limit.
uint64_t sample_for_limit(double limit);
// Whether nine in ten of the answers are the same, of enough to tell.
bool is_one_answer(const std::vector<int32_t>& answers);
bool is_one_answer(const std::map<int32_t, uint64_t>& counts);

// "max-broken: 12.0% of 50 seeds (95% interval ...) is over the limit of 5%", and what is missing.
std::string gate_text(const GateResult& gate);
// That, after PASSED or FAILED, with a line for each lack.
std::string gate_lines(const GateResult& gate);
Json gate_json(const GateResult& gate);

}  // namespace nnfuzz
