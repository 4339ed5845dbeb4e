// Profiles and coverage of whole datasets.
#pragma once

#include <functional>

#include "base/console.h"
#include "coverage/coverage.h"
#include "coverage/criteria.h"
#include "data/dataset.h"
#include "model/predictor.h"

namespace nnfuzz {

inline constexpr std::string_view kProfiledOnSeeds =
    "With no --profile or --train, neuron ranges are profiled on the seeds; KMNC, NBC and SNAC "
    "will read higher than against the training set";

// Hands a consumer one block of images after another.
using Blocks = std::function<void(size_t block_size, const std::function<void(ImageSpan)>& visit)>;

// Both show a progress bar under the name `task`; what they are given outlives the result.
Blocks blocks_of(DataReader& reader, Console& console, const std::string& task);
Blocks blocks_of(ImageSpan images, Console& console, const std::string& task);

// The model has its neurons tapped.
Profile profile_model(const Model& model, const Blocks& blocks, WorkerPool& pool);
// From a profiler that has had the model's neurons.
Profile finish_profile(const Model& model, const Profiler& profiler);
Coverage measure_coverage(const Model& model, const Criteria& criteria, const Blocks& blocks,
                          WorkerPool& pool);

// Loads a model to be measured against a profile, with the profile's preprocessing and layers where
// `spec` and `taps` name none, and cuts the profile down to the layers tapped. Throws InputError
// unless the profile was made on this model, fed this way.
Model load_profiled_model(ModelSpec spec, Taps taps, Profile& profile, const std::string& name);

}  // namespace nnfuzz
