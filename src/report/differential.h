// How one model that a run was tested against differs from the main one.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "record/blame.h"
#include "record/finding.h"
#include "stats/rates.h"

namespace nnfuzz {

// On images that no search chose.
struct Comparison {
  Rate disagreement;
  PairedChange accuracy_change;  // the other model's less the main one's

  void add(int64_t seed, int32_t label, int32_t main, int32_t other);
};

struct Breakdown {
  Comparison all;
  std::map<int32_t, Comparison> by_class;
};

struct Differential {
  size_t other = 0;  // its place among the run's other models
  Breakdown clean;
  Breakdown unguided;
  std::map<int, Comparison> by_transform;  // by id

  // Of the findings on which it differs.
  uint64_t findings = 0;
  uint64_t confident_flips = 0;
  uint64_t regressions = 0;
  uint64_t fixes = 0;
  std::set<int64_t> seeds;
  std::set<int64_t> confident_seeds;
  Blame blame;

  uint64_t near_ties() const { return findings - confident_flips; }
  uint64_t both_wrong() const { return findings - regressions - fixes; }

  void count(const Finding& finding);
  void measure(const std::vector<Seed>& clean_seeds, const std::vector<Observation>& sample);
};

}  // namespace nnfuzz
