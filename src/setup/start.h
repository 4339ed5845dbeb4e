// Starts a run: everything from the user's files to a store that a Campaign can take up.
#pragma once

#include <optional>

#include "base/deadline.h"
#include "coverage/profile.h"
#include "data/dataset.h"
#include "oracle/run_models.h"
#include "store/run_store.h"

namespace nnfuzz {

struct SeedSource {
  fs::path path;
  DataOptions options;
  std::optional<size_t> limit;  // zero for all; unset for all that the time allows
  double least_accuracy = 0;    // below this the set-up is taken to be wrong
  // Of a sweep: lists of images to leave out, and of the labels that a check has asked for.
  std::string skipped;
  std::vector<std::string> labels;
};

// With neither, the seeds are profiled.
struct ProfileSource {
  std::optional<Profile> profile;
  std::string profile_name;
  fs::path train;
};

struct RunPlan {
  RunFolder folder;
  // The user's choices. What follows from the models and the data is filled in here.
  RunSettings settings;
  Job job;
  Deadline deadline;  // of the command
  // For the choices that shape the run. It is the same, except that shards must agree on those
  // choices, and so have none.
  Deadline set_up;
};

// Fills in what follows from the models, and gives their cautions.
void record_models(RunPlan& plan, const RunModels& models, Console& console);

// Where nothing shows that the outputs are class scores, it warns; or, for a comparison, throws
// InputError.
void check_class_scores(const RunModels& models, const SeedSource& source, bool labelled,
                        Console& console);

// `sample` is the size of the unguided sample; unset, it suits the model.
RunStore start_mutation_run(RunPlan plan, const RunModels& models, const SeedSource& seeds,
                            const ProfileSource& profile, std::optional<uint64_t> sample,
                            WorkerPool& pool, Console& console);

RunStore start_generated_run(RunPlan plan, const RunModels& models, const ProfileSource& profile,
                             WorkerPool& pool, Console& console);

// The SIMD features that decide which kernels ONNX Runtime uses.
std::string cpu_features();

}  // namespace nnfuzz
