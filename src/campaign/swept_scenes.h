// A sweep's work on one input, for the tasks beyond classification.
#pragma once

#include <mutex>
#include "oracle/examiner.h"

namespace nnfuzz {

// An image's clean answers decide what counts in all its inputs, which several workers may share.
struct SweptImage {
  Seed seed;
  Annotation given;  // as DATA has it, until the seed has its scene
  std::once_flag surveyed;
};

// Fills in the seed's scene, if it has none. Any number of threads may call it.
void survey_once(SweptImage& image, const RunSettings& settings, const Task& task,
                 Examiner& examiner);

// Its opinions have each model's grade.
Examination grade_input(const Seed& seed, const Recipe& recipe, const RunSettings& settings,
                        const Task& task, ModelAnswers answers);

}  // namespace nnfuzz
