// Non-maximum suppression, and the matching of detections to labels as COCO does it.
#pragma once

#include <vector>
#include "record/ground_truth.h"

namespace nnfuzz {

// Within each class, of the candidates that score at least `least`. Best first, and 100 at most; or
// up to 1,000 of those that score `always_from`.
std::vector<Object> suppress(const std::vector<Object>& candidates, float least, float overlap,
                             float always_from = INFINITY);

// `detections` are best first. An object is counted as found at an IoU of 0.5 and that score.
// `overlap` is the Annotation::most_overlap of the model's output.
MatchStats match_boxes(const Annotation& truth, const std::vector<Object>& detections,
                       float threshold, float overlap = INFINITY);

// For each class: its objects, the boxes that a user gets at that threshold, and the right ones.
MatchStats reported_boxes(const MatchStats& matches, float threshold);

}  // namespace nnfuzz
