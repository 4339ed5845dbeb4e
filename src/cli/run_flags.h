// Groups of flags that the commands which make or read runs share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flags/command.h"
#include "report/summary.h"
#include "setup/start.h"
#include "store/suite.h"

namespace nnfuzz {

struct BudgetFlags {
  std::optional<uint64_t> runs;
  std::string time;

  void add_to(Command& command);
  bool given() const { return runs || !time.empty(); }
  // A minute if neither was given.
  Budget budget() const;
};

struct GateFlags {
  std::string max_broken;
  std::string max_disagreement;
  std::string max_lost;
  std::string tolerance;
  std::vector<std::string> ignored_outputs;

  void add_for_search(Command& command);
  void add_for_check(Command& command);
  // For a command that takes a run of any kind.
  void add_to(Command& command);
  bool given() const {
    return !max_broken.empty() || !max_disagreement.empty() || !tolerance.empty();
  }
  // Throws InputError for a gate that a run of this kind cannot be judged by.
  Gates gates(const RunKind& kind) const;
};

// Where to write a verdict for CI, and the images whose labels would settle it. Each file is
// replaced without --force, but never one with labels in it.
struct VerdictFiles {
  std::string junit;
  std::string markdown;
  std::string to_label;

  void add_to(Command& command);
  bool any() const { return !junit.empty() || !markdown.empty() || !to_label.empty(); }
  void claim(const RunFolder& run, const RunKind& kind) const;
  void write(const RunStore& store, const Summary& summary, Console& console) const;
};

struct CoverageFlags {
  std::vector<std::string> layers;
  CoverageSettings settings;

  void add_layers(Command& command);
  // --layers, and the criteria's parameters.
  void add_to(Command& command);
};

// From --profile, which is read here, or --train. Throws InputError if both were given.
ProfileSource profile_source(const std::string& profile, const std::string& train);
// As load_profiled_model, if the source has a profile.
Model load_model(const ModelSpec& spec, const Taps& taps, ProfileSource& source);

// What every command that makes a run has.
struct RunFlags {
  std::string out;
  bool force = false;
  uint64_t seed = 0;
  std::string shard = "1/1";
  BudgetFlags budget;

  void add_to(Command& command);
  // Claims --out, and sets the command's deadline.
  RunPlan plan(Context& context) const;
};

// What `fuzz` and `generate` have in common.
struct SearchFlags {
  RunFlags run;
  std::vector<std::string> track;
  std::string train;
  std::string referee;
  std::string referee_preprocess;
  std::string referee_runtime;
  std::string referee_onnxruntime;
  CoverageFlags coverage;

  void add_to(Command& command);
  // `guides` are criteria, which are measured along with those of --track.
  RunPlan plan(Context& context, const std::vector<std::string>& guides) const;
  std::optional<Model> load_referee(const Model& main) const;
};

void add_selection_flags(Command& command, Selection& selection,
                         const std::string& usual_per_bucket);

}  // namespace nnfuzz
