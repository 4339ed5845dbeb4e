// Non-maximum suppression, and the matching of detections to labels as COCO does it.
#pragma once

#include <vector>
#include "record/ground_truth.h"

namespace nnfuzz {

// Within each class, of the candidates that score at least `least`. Best first, and no more than
// `most`, which is COCO's limit unless given.
std::vector<Object> suppress(const std::vector<Object>& candidates, float least, float overlap,
                             size_t most = 100);

// The unmatched object that it overlaps most, or else a crowd that it lies in; -1 for none.
int best_match(const Object& detection, const std::vector<Object>& truths,
               const std::vector<bool>& taken, float least);

// `detections` are best first. An object is counted as found at an IoU of 0.5 and that score.
MatchStats match_boxes(const Annotation& truth, const std::vector<Object>& detections,
                       float threshold, int levels = MatchStats::kThresholds);
// Adds the boxes that a user gets to the matches of those that mAP ranks.
void add_reported(const Annotation& truth, const std::vector<Object>& reported,
                  MatchStats& matches);

// For each class: its objects, the boxes that a user gets at that threshold, and the right ones.
MatchStats reported_boxes(const MatchStats& matches, float threshold);

}  // namespace nnfuzz
