// A detector's errors by type, as TIDE defines them (Bolya et al., ECCV 2020).
#pragma once

#include "task/detect/box_matching.h"
#include "task/review.h"

namespace nnfuzz {

// `detections` are best first. Those from `threshold` up are what the user gets, and those from
// `sure` up may put a label in doubt.
Review review_boxes(const Annotation& truth, const std::vector<Object>& detections, float threshold,
                    float sure, const Likeness& likeness);

// For each of TIDE's types, of the detections that mAP ranks.
std::vector<Repair> repair_boxes(const Annotation& truth, const std::vector<Object>& ranked,
                                 const Likeness& likeness);

}  // namespace nnfuzz
