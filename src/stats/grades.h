// mAP as COCO defines it, IoU and F1: by class, and as the mean over the classes that the labels
// have.
#pragma once

#include <map>
#include "base/task_kind.h"
#include "record/scene.h"
#include "stats/resampled.h"

namespace nnfuzz {

struct GradedInput {
  uint32_t image = 0;  // its place in the resampling
  const Grade* grade = nullptr;
};

struct Scores {
  Resampled all;
  Resampled at_half;                      // of boxes: mAP at an IoU of 0.5
  std::map<int32_t, Resampled> by_class;  // on the images that have the class
  // The share of the objects, or of their pixels, that were found.
  std::array<Estimate, kSizes.size()> by_size;
};

// Several inputs of one image are drawn together. Those of each image are next to each other.
Scores score_grades(TaskKind task, std::span<const GradedInput> inputs,
                    const Resampling& resampling);
// One input for each image.
Scores score_grades(TaskKind task, const std::vector<Grade>& grades);

}  // namespace nnfuzz
