// `nnfuzz sweep` and `nnfuzz check`, which differ in what they make of the same work.
#pragma once

#include "campaign/sweep_images.h"
#include "cli/outcome.h"
#include "cli/run_flags.h"
#include "flags/model_flags.h"
#include "flags/other_model_flags.h"

namespace nnfuzz {

struct SweepFlags {
  const RunKind* kind = &kSweepRun;
  ModelFlags model;
  OtherModelFlags others;
  RunFlags run;
  std::string data;
  uint64_t max_images = 0;
  std::string skipped;
  std::vector<std::string> labels;
  std::vector<std::string> conditions;
  std::vector<std::string> severities;
  bool list_inputs = false;
  GateFlags gates;
  VerdictFiles files;
};

// Makes the run and sweeps; empty if it only listed its inputs.
std::optional<RunStore> start_and_sweep(Context& context, const SweepFlags& flags);

// Goes on until the sweep is done, its budget is spent or a check is settled. After the first
// images it looks at the set-up, unless that has been done.
void sweep(Context& context, RunStore& store, const RunModels& models, const SeedSource& source,
           OpenData open, Job job);

}  // namespace nnfuzz
