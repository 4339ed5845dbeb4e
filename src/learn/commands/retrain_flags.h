// The flags of retrain, and the findings that they name.
#pragma once

#include "base/files.h"
#include "flags/mutation_flags.h"
#include "learn/commands/commands.h"
#include "learn/samples.h"
#include "store/suite.h"

namespace nnfuzz {

// The random keys that --seed splits into.
enum RetrainKey { kHoldOut, kRetrainSteps, kScoring };

struct RetrainFlags {
  ModelFlags model;
  TrainingFlags training;
  MutationFlags mutation;
  std::string test;
  bool search = false;
  std::string time;
  std::optional<uint64_t> epochs;
  std::vector<std::string> augment;

  std::vector<std::string> add;
  std::string hold_out = "20%";
  Selection selection;
  std::optional<uint64_t> repeat;

  bool no_controls = false;
  std::vector<std::string> save;
  std::optional<uint64_t> runs;
  std::optional<uint64_t> max_seeds;

  void add_to(Command& command);
  // Throws InputError for flags that do not go together.
  void check() const;

  // Each is zero for no limit.
  double seconds() const;
  size_t most_epochs() const { return epochs.value_or(time.empty() ? 5 : 0); }
  // Where that row's model is written; empty if it is not.
  fs::path file_of(const std::string& row) const;
};

// Those of --add, split by --hold-out.
Split load_added(const RetrainFlags& flags, const Model& model, Context& context);

}  // namespace nnfuzz
