// What the models say before any search: on the clean seeds, and on a sample of unguided mutants.
// Rates come from here, since a search's counts say only how hard it looked.
#pragma once

#include <vector>

#include "base/console.h"
#include "base/deadline.h"
#include "data/dataset.h"
#include "oracle/run_models.h"
#include "record/job.h"

namespace nnfuzz {

struct Screening {
  std::vector<Seed> seeds;         // those of the shard, by row, all with pixels
  std::vector<Finding> findings;   // seeds in use on which the models disagree as they are
  std::vector<float> all_neurons;  // kept, so that the profile and coverage need no second pass
  size_t left_out = 0;             // images that the deadline did not allow

  std::span<const float> neurons(size_t seed) const {
    const size_t width = all_neurons.size() / seeds.size();
    return std::span(all_neurons).subspan(seed * width, width);
  }
};

// A seed is used if the main model has it right. Shard i of n takes images i, i + n and so on.
// Both this and the sample below take their images in a random order, and stop at the deadline.
Screening screen_seeds(const RunModels& models, const Samples& samples, const JobRequest& request,
                       WorkerPool& pool, Console& console, const Deadline& deadline = {});

struct UnguidedSample {
  std::vector<Observation> mutants;
  bool cut_short = false;  // by the deadline
};

// `size` whole recipes and as many single transforms, less any that are rejected, over `all` the
// shards' images together. The random seed decides which images get them, with each class in its
// share, and the shards add up to the unsharded sample.
UnguidedSample sample_unguided(const RunModels& models, const RunSettings& settings,
                               const Samples& all, const std::vector<Seed>& seeds, size_t size,
                               uint64_t random_seed, WorkerPool& pool, Console& console,
                               const Deadline& deadline);

// The default size of that sample.
size_t sample_size(const Model& model, const RunSettings& settings, const JobRequest& request);

}  // namespace nnfuzz
