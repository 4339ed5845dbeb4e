// What a run was asked to do, and how far it has come.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "image/image.h"
#include "record/coverage_settings.h"
#include "record/model_spec.h"
#include "record/mutation.h"

namespace nnfuzz {

// An input of a run. It is looked for at its absolute path, then relative to the run's folder.
struct FileRecord {
  std::string given;  // as the user typed it; empty if there is no such input
  std::string absolute;
  std::string relative;
  std::string hash;
};

struct ModelRecord {
  FileRecord file;
  ModelSpec spec;
};

// Everything that decides a run's results, but for its random seed, shard and budget.
struct RunSettings {
  ModelRecord model;
  std::vector<ModelRecord> against;
  std::optional<ModelRecord> referee;
  FileRecord generator;
  FileRecord data;
  std::string seeds_hash;  // of the images and labels as read
  std::string profile_hash;

  Shape shape;
  int classes = 0;
  std::vector<std::string> class_names;
  bool labelled = true;

  std::vector<std::string> layers;
  std::vector<int> layer_sizes;
  bool absolute = false;
  bool margin = false;                // margin search guides
  std::vector<std::string> guides;    // the criteria that guide
  std::vector<std::string> criteria;  // those, and the ones that are only tracked
  CoverageSettings coverage;

  MutationSettings mutation;
  size_t chunk = 1;  // images that a worker takes at once
  size_t round_limit = 1;

  bool generated() const { return !generator.given.empty(); }
  // The label's name if it has one, else its number.
  std::string class_name(int32_t label) const;
};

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
};

struct HistoryPoint {
  uint64_t inputs = 0;
  double seconds = 0;
  uint64_t broken = 0;
  uint64_t findings = 0;
  std::map<std::string, double> coverage;
};

// One search. A run holds one, and a merged run holds those of all its runs.
struct Part {
  uint64_t seed = 0;
  int shard = 1;
  int shards = 1;
  Budget budget;
  Gates gates;
  uint64_t skipped_images = 0;
  std::string profile_source;

  uint64_t rounds = 0;
  uint64_t inputs = 0;
  double seconds = 0;
  double serial_seconds = 0;  // spent planning and committing, on one thread
  int threads = 1;
  // "runs", "time", "coverage" or "interrupted"; "unfinished" while it runs, or if it was killed.
  std::string stop = "unfinished";
  std::vector<HistoryPoint> history;

  std::vector<std::string> command;
  std::string version;
  std::string runtime;
  std::string cpu;
};

void to_json(Json& json, const RunSettings& settings);
void from_json(const Json& json, RunSettings& settings);
void to_json(Json& json, const Part& part);
void from_json(const Json& json, Part& part);

// The name of a setting in which two runs differ so that they cannot be merged; "" if none.
std::string first_difference(const RunSettings& a, const RunSettings& b);

}  // namespace nnfuzz
