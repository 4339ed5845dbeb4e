// What a run came to. Commands print it, gates read it, and every report is made from it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "record/headroom.h"
#include "report/differential.h"
#include "report/objects.h"
#include "report/sweep_rates.h"
#include "verdict/gates.h"
#include "verdict/judge.h"

namespace nnfuzz {

struct CoverageGain {
  std::string criterion;
  double initial = 0;
  double last = 0;
};

struct RefereeCounts {
  uint64_t kept = 0;
  Estimate agreement;
  uint64_t seeds_broken = 0;  // with the label kept
};

// The seeds whose mildest finding has this as its most severe condition.
struct Mildest {
  const Transform* condition = nullptr;  // null for any
  uint64_t seeds = 0;
  double median_severity = 0;
};

struct SearchSummary {
  uint64_t seeds_left_out = 0;
  std::string profile_source;
  std::optional<ObjectCounts> objects;  // where findings are about things in the images
  uint64_t corpus = 0;
  std::vector<CoverageGain> coverage;
  Headroom headroom;
  std::string overflow;  // of the main model

  // It has one of these three.
  std::optional<Estimate> error_rate;  // of generated images
  std::optional<Estimate> unguided;    // the failure rate of random mutants
  std::vector<Differential> against;

  std::vector<Mildest> mildest;  // of a search of conditions; that of all seeds first
  std::optional<RefereeCounts> referee;
  std::vector<GateResult> gates;
};

// Of the main model, in a metric that is MetricInfo::shown.
struct ShownFigure {
  MetricInfo metric;
  Estimate clean;
  Estimate all;  // under the conditions, if there are any
};

struct SweepSummary {
  MetricInfo metric;
  std::vector<ShownFigure> shown;
  bool guessed_preprocess = false;  // see Job
  uint64_t copies = 0;              // of other images, which the figures leave out
  uint64_t labelled = 0;            // images
  uint64_t disputed = 0;            // see Evidence
  std::string diagnose;            // the command that says why a check's model is worse; else empty
  std::vector<SweepRates> models;  // the main one first
  std::optional<Verdict> verdict;  // of a check
};

struct Summary {
  std::string run;
  RunSettings settings;

  // Of all its jobs together.
  uint64_t inputs = 0;
  uint64_t rejected = 0;
  double seconds = 0;
  double serial_seconds = 0;
  Stop stopped = Stop::kUnfinished;  // the least finished
  std::vector<std::string> missing_shards;
  uint64_t skipped_images = 0;

  SeedCounts seeds;
  uint64_t findings = 0;
  uint64_t buckets = 0;
  std::map<FindingKind, uint64_t> kinds;  // has every kind that its task has
  uint64_t digest = 0;

  std::vector<RuntimeRecord> runtimes;
  std::vector<std::string> cautions;
  std::string advice;  // on the set-up

  // The part that is not of its kind is empty.
  SearchSummary search;
  SweepSummary sweep;

  const TaskInfo& task() const { return task_of(settings.model.spec); }
  Estimate broken_share() const { return binomial(seeds.broken, seeds.used); }
  // As --guide names them.
  std::vector<std::string> guides() const;
  bool gates_pass() const {
    return sweep.verdict ? passes(sweep.verdict->outcome)
                         : std::ranges::all_of(search.gates, &GateResult::passed);
  }
};

// Judges the run by `gates`, and by its own where one is not set.
Summary summarize(const RunStore& store, const Gates& gates = {});

// docs/commands.md lists the keys.
Json summary_json(const Summary& summary);
// For a terminal.
std::string summary_text(const Summary& summary);
std::string text_row(std::string_view heading, std::string_view body);
// Nothing for a count of zero.
std::string count_row(std::string_view heading, size_t count, std::string_view noun,
                      const std::string& rest = "");
// `run` is the folder that has any named copy of the model.
std::string blame_rows(const Blame& blame, const std::string& run);
// The images and the shards that the run lacks.
std::string unread_rows(const Summary& summary);
// What ran each model, unless that is ONNX Runtime in float32 for all; and the cautions.
std::string runtime_rows(const Summary& summary);
std::string stop_text(Stop stop);
// What the headroom means for an int8 copy and for a float16 one, a sentence each.
std::vector<std::string> headroom_remarks(const Summary& summary);
// One test case for the search, and one for each gate.
std::string summary_junit(const Summary& summary);

}  // namespace nnfuzz
