// What a sweep learns of all its data before it has run any image.
#pragma once

#include "data/dataset.h"
#include "record/job.h"

namespace nnfuzz {

// Of what can be known without reading every image of a folder.
std::string identity_of(const std::filesystem::path& path, const DataReader& reader);

// Of the files of the first of these rows: of at least `least`, and of more for so many seconds.
Fingerprint take_fingerprint(const std::filesystem::path& path, const DataReader& reader,
                             std::span<const uint32_t> rows, size_t least, double seconds,
                             WorkerPool& pool);

// How many classes the labels of these rows have, of the `most` that there can be. If that takes
// more than so many seconds to find, it is `most`.
size_t count_classes(const DataReader& reader, std::span<const uint32_t> rows, size_t most,
                     double seconds, WorkerPool& pool);

}  // namespace nnfuzz
