// The photos that a diagnosis studies.
#pragma once

#include "data/dataset.h"

namespace nnfuzz {

// Up to `most`, taken at random and kept whole; fewer if they are large. Copies count once.
std::vector<Photo> read_photos(const std::filesystem::path& data, DataOptions options, size_t most,
                               uint64_t seed, WorkerPool& pool, Console& console);

}  // namespace nnfuzz
