// `nnfuzz fuzz`, which the demo runs too.
#pragma once

#include "cli/run_flags.h"
#include "flags/model_flags.h"
#include "flags/mutation_flags.h"

namespace nnfuzz {

struct FuzzFlags {
  ModelFlags model;
  SearchFlags search;
  MutationFlags mutation;
  GateFlags gates;
  std::string seeds;
  bool list_inputs = false;
  uint64_t max_seeds = 0;
  std::string min_accuracy = "20";
  std::string profile;
  std::vector<std::string> guides;
  std::optional<uint64_t> sample;
  std::string optimization = "all";
  std::vector<std::string> against;
  // Each is empty, or has one value for all the models, or one for each.
  std::vector<std::string> against_preprocess;
  std::vector<std::string> against_device;
  std::vector<std::string> against_optimization;
  std::vector<std::string> against_output;
  std::vector<std::string> against_layout;
};

// Makes the run, searches and presents it, with `advice` after the text. Returns the exit code.
int fuzz(Context& context, FuzzFlags flags, const std::string& advice = "");

}  // namespace nnfuzz
