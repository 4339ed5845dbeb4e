// One process's work on a run: its random seed, shard and budget, and how far it has come. A run
// holds one job, and a merged run holds those of all its runs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "record/model_spec.h"

namespace nnfuzz {

// A search stops between rounds, at the first of these that it has reached.
struct Budget {
  std::optional<uint64_t> runs;
  std::optional<double> seconds;
  std::optional<double> coverage;  // NC, for generated runs; exact to the image
};

// Limits, as fractions, past which a run fails.
struct Gates {
  std::optional<double> max_broken;
  std::optional<double> max_disagreement;
  // The share of the images that may be unreadable or set aside, for any gate to be complete.
  std::optional<double> max_lost;
  std::optional<double> tolerance;           // of a check
  std::vector<std::string> ignored_outputs;  // in which a check's models may differ

  bool any() const { return max_broken || max_disagreement || tolerance; }
};

// From the least finished to the most. kUnfinished while it runs, or if it was killed.
// kRejected if the constraint refuses nearly every mutant.
enum class Stop { kUnfinished, kInterrupted, kRejected, kTime, kRuns, kCoverage, kSettled, kDone };

inline bool is_cut_short(Stop stop) {
  return stop == Stop::kUnfinished || stop == Stop::kInterrupted;
}
std::string stop_name(Stop stop);

struct HistoryPoint {
  uint64_t inputs = 0;
  double seconds = 0;
  uint64_t broken = 0;
  uint64_t findings = 0;
  std::map<std::string, double> coverage;
};

// What the user asked for.
struct JobRequest {
  uint64_t random_seed = 0;
  int shard = 1;
  int shards = 1;
  Budget budget;
  Gates gates;
  std::vector<std::string> command;
};

struct Progress {
  uint64_t rounds = 0;
  uint64_t inputs = 0;
  uint64_t rejected = 0;  // mutants that the constraint refused; they are no inputs
  double seconds = 0;
  double serial_seconds = 0;  // spent planning and committing, on one thread
  // A budget of time holds these two as well: what its commands took before they searched, and what
  // is kept back for shrinking findings and the report.
  double opening_seconds = 0;
  double closing_seconds = 0;
  double input_seconds = 0;  // the time that it took to check a seed
  int threads = 1;
  Stop stop = Stop::kUnfinished;
  std::vector<HistoryPoint> history;
};

// The content of the files of the first so many images, in an order that the run can repeat.
struct Fingerprint {
  uint64_t images = 0;  // zero in a run that has none
  uint64_t hash = 0;
  uint64_t sizes = 0;  // a hash of the sizes of the other files

  bool operator==(const Fingerprint&) const = default;
};

// Of one of a check's models, or of both.
struct UnjudgedOutput {
  std::string output;
  std::string text;        // which part of it
  bool dropped = false;    // only the baseline has it, and it does not restate the scores
  uint64_t differing = 0;  // the inputs on which the models' values differ
};

struct Job {
  JobRequest request;
  Progress progress;

  // What it found out about the data.
  uint64_t skipped_images = 0;
  uint64_t seeds_left_out = 0;  // since the time would not have sufficed to check them
  uint64_t images = 0;          // that a sweep is to take, in all of its shards
  uint64_t classes = 0;         // among the labels of those
  bool classes_counted = true;  // otherwise that is how many the model has
  bool met_all_images = false;  // of its own shard
  Fingerprint fingerprint;
  std::vector<std::string> unknown_classes;  // in the labels, and in no model
  std::vector<UnjudgedOutput> unjudged_outputs;
  std::string profile_source;
  bool flat_images = false;  // most are all one colour, and get one answer
  std::string advice;        // on the set-up, where it looks wrong
  // What a check's baseline took from the new model, though its own may differ; and why the check
  // cannot pass, if that seems to be so.
  bool guessed_order = false;
  bool guessed_preprocess = false;
  std::string doubt;
  bool hurried_set_up = false;  // --time cut short the choice of a reading or of a class order
  bool advised = true;          // false until the set-up has been looked at in full

  // What ran it.
  std::string version;
  std::string runtime;
  std::vector<RuntimeRecord> runtimes;  // of the main model, the others and any referee
  std::vector<std::string> cautions;    // about those
  std::string cpu;
};

uint64_t inputs_of(const std::vector<Job>& jobs);

void to_json(Json& json, const RuntimeRecord& record);
void from_json(const Json& json, RuntimeRecord& record);
void to_json(Json& json, const Job& job);
void from_json(const Json& json, Job& job);

}  // namespace nnfuzz
