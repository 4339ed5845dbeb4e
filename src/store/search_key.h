// Tells when two jobs are one search.
#pragma once

#include <tuple>

#include "record/job.h"

namespace nnfuzz {

// Of two jobs with the same key, the shorter is the start of the longer.
inline auto search_key(const Job& job) {
  return std::tuple(job.request.random_seed, job.request.shards, job.request.shard);
}

}  // namespace nnfuzz
