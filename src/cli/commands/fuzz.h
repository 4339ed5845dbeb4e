// `nnfuzz fuzz`, which the demo runs too.
#pragma once

#include "cli/outcome.h"
#include "cli/run_flags.h"
#include "flags/model_flags.h"
#include "flags/mutation_flags.h"
#include "flags/other_model_flags.h"

namespace nnfuzz {

struct FuzzFlags {
  ModelFlags model;
  SearchFlags search;
  MutationFlags mutation;
  GateFlags gates;
  std::string seeds;
  bool list_inputs = false;
  std::optional<uint64_t> max_seeds;
  std::string min_accuracy;
  std::string profile;
  std::string write_profile;
  std::vector<std::string> guides;
  std::string schedule;
  bool no_softening = false;
  std::optional<uint64_t> sample;
  OtherModelFlags others;
};

// Makes the run, searches and presents it, with the postscript. Returns the exit code.
int fuzz(Context& context, FuzzFlags flags, const Postscript& postscript = {});

}  // namespace nnfuzz
