// Non-maximum suppression, and the matching of detections to labels as COCO does it.
#pragma once

#include <vector>
#include "record/ground_truth.h"

namespace nnfuzz {

// Within each class, of the candidates that score at least `least`. Best first, and 100 at most.
std::vector<Object> suppress(const std::vector<Object>& candidates, float least, float overlap);

// `detections` are best first. An object is counted as found at an IoU of 0.5 and that score.
MatchStats match_boxes(const Annotation& truth, const std::vector<Object>& detections,
                       float threshold);

}  // namespace nnfuzz
