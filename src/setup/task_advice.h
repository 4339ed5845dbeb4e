// Measures a detector, a segmenter or a multi-label model on clean data, and advises on its set-up.
#pragma once

#include "setup/advice.h"
#include "stats/grades.h"

namespace nnfuzz {

struct Graded {
  std::vector<Grade> grades;  // one for each image; without labels, against its own sure answers
  size_t non_finite = 0;
  size_t sure = 0;   // targets, in all
  size_t exact = 0;  // images with all their labels and no others
  DataInfo info;
};

// On all the data, or on `limit` images spread over it.
Graded grade_data(const Model& model, const std::filesystem::path& data, const DataOptions& options,
                  WorkerPool& pool, Console& console, size_t limit = 0);

// Tries other normalisations and framings on a sample. With labels it gives advice only where the
// measure surely rises; without, only where the model then finds several times as much.
Advice advise_task(const Model& model, const std::filesystem::path& data,
                   const DataOptions& options, WorkerPool& pool);

}  // namespace nnfuzz
