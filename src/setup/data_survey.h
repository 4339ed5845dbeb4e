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

// That of a job whose images are these rows. A shard's is of all the data, so that merge can
// compare it. Any other is of as many images as the job can reach, and of more while that is quick.
Fingerprint fingerprint_for(const std::filesystem::path& path, const DataReader& reader,
                            std::vector<uint32_t> rows, const JobRequest& request,
                            WorkerPool& pool);

// For each look at all the data, which a small budget of time must not wait for.
double seconds_to_survey(const Budget& budget);

// What it takes to read an image of this data, judging by a few.
double seconds_to_read(DataReader& reader, WorkerPool& pool);

// How many classes the labels of these rows have, of the `most` that there can be. Empty if that
// takes more than so many seconds to find.
std::optional<size_t> count_classes(const DataReader& reader, std::span<const uint32_t> rows,
                                    size_t most, double seconds, WorkerPool& pool);

}  // namespace nnfuzz
