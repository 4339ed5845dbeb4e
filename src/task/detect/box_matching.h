// Non-maximum suppression, and the matching of detections to labels as COCO does it.
#pragma once

#include <vector>
#include "record/ground_truth.h"

namespace nnfuzz {

// Within each class, of the candidates that score at least `least`. Best first, and no more than
// `most`, which is COCO's limit unless given.
std::vector<Object> suppress(const std::vector<Object>& candidates, float least, float overlap,
                             size_t most = 100);

// Those that mAP ranks, cut to the frame. It has the settings that published figures use, whatever
// the user's thresholds are; but a head's final boxes are never suppressed.
std::vector<Object> ranked_boxes(const Annotation& output, const Box& frame);
std::vector<Object> clipped(std::vector<Object> boxes, const Box& frame);

// How well a detection fits a labelled object, from 0 to 1. This one goes by their boxes.
class Likeness {
 public:
  virtual ~Likeness() = default;

  // Whether the label has all that is compared. If not, it is neither to be found nor wrong to
  // find.
  virtual bool can_judge(const Object& /*truth*/) const { return true; }
  // For a crowd, how much of the detection lies in it.
  virtual float of(const Object& detection, const Object& truth) const {
    return truth.minor ? detection.box.share_in(truth.box) : iou(detection.box, truth.box);
  }

  bool ignores(const Object& truth) const { return truth.minor || !can_judge(truth); }
  bool is_to_find(const Object& truth) const {
    return truth.label != kOtherClass && !ignores(truth);
  }
};

// The unmatched object that it fits best, or else such an ignored one; -1 for none.
int best_match(const Object& detection, const std::vector<Object>& truths,
               const std::vector<bool>& taken, float least, const Likeness& likeness = {});

// `detections` are best first. An object is counted as found at a likeness of 0.5 and that score.
MatchStats match_boxes(const Annotation& truth, const std::vector<Object>& detections,
                       float threshold, const Likeness& likeness = {},
                       int levels = MatchStats::kThresholds);
// Adds the boxes that a user gets to the matches of those that mAP ranks.
void add_reported(const Annotation& truth, const std::vector<Object>& reported,
                  MatchStats& matches);

// For each class: its objects, the boxes that a user gets at that threshold, and the right ones.
MatchStats reported_boxes(const MatchStats& matches, float threshold);

}  // namespace nnfuzz
