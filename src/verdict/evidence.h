// What a run measured and what it lacks, as far as a gate or a check is concerned.
#pragma once

#include <set>

#include "record/finding.h"
#include "record/job.h"
#include "record/settings.h"
#include "stats/rates.h"

namespace nnfuzz {

struct SeedCounts {
  uint64_t given = 0;
  uint64_t used = 0;
  uint64_t tried = 0;  // those that broke or had kFairTries mutants
  uint64_t broken = 0;
  uint64_t lost = 0;  // see Task::is_lost
};

// The inputs of a sweep for which the main model's outputs are NaN or infinite.
struct NonFinite {
  uint64_t inputs = 0;
  uint64_t baseline_too = 0;
  uint64_t baseline_alone = 0;  // these are not among them
  std::set<int> conditions;     // their ids, or Slice::kAny for clean images
};

struct Evidence {
  struct Other {
    std::string model;
    Estimate clean;  // disagreement
    Estimate unguided;
  };

  // Fills in what the jobs tell. `given` are limits from the command line.
  Evidence(const RunSettings& settings, std::vector<Job> all_jobs, bool merged = false,
           const Gates& given = {});

  std::vector<Job> jobs;
  Gates limits;  // as given, or else as the strictest job has each
  std::vector<std::string> missing_shards;
  bool needs_all_shards;    // a shard may be judged by its own gates, but not for the whole run
  bool by_baseline;         // it is the baseline whose answers are counted here
  uint64_t skipped = 0;     // unreadable images, in all of the data that the jobs read
  uint64_t unreadable = 0;  // the share of those that falls to the shards at hand
  bool flat_images;

  bool early = false;  // it is a look at a run that is still going
  SeedCounts seeds;
  uint64_t copies = 0;  // of other images among those
  uint64_t labelled = 0;
  uint64_t disputed = 0;          // images with no label, on which the models disagree
  uint64_t non_finite_seeds = 0;  // of the baseline, or else of any model
  NonFinite non_finite;
  // The main model gives nearly every seed one answer, and no labels vouch for that.
  bool one_answer = false;
  std::vector<Other> others;
};

// What stands in the way of any verdict on the run. `usual_max_lost` holds unless it has a limit.
std::vector<std::string> run_lacks(const Evidence& evidence, double usual_max_lost);

// The main model's, as Prediction::code.
std::vector<int32_t> main_answers(const std::vector<Seed>& seeds);
// Whether nine in ten of the answers are the same, of enough to tell.
bool is_one_answer(const std::vector<int32_t>& answers);

}  // namespace nnfuzz
