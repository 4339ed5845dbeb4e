// Boxes. An answer holds every candidate, before non-maximum suppression, so that an object counts
// as found if any decoder could find it, and its score can be followed far below the threshold.
#pragma once

#include "task/task.h"

namespace nnfuzz {

class Detection : public Task {
 public:
  Detection(float score_threshold, float iou_threshold);

  Annotation reported(const Annotation& answer, bool faint) const override;
  Annotation stand_in(const Annotation& answer) const override;
  std::vector<Target> targets(const Annotation& truth, const Annotation& answer) const override;
  Annotation carry(const Annotation& truth, const Motion& motion) const override;
  std::optional<Target> follow(const Target& target, const View& view) const override;
  Sighting read(const Target& target, const View& view, const Annotation& answer) const override;
  std::optional<Target> phantom(const View& view, const Annotation& answer,
                                std::optional<int32_t> label) const override;
  Grade grade(const Annotation& truth, const Annotation& answer) const override;

 private:
  // The score whose odds are so many times the threshold's.
  float at_odds(float factor) const;
  bool is_explained(const Object& candidate, const View& view) const;
  Sighting read_phantom(const Target& target, const Annotation& answer) const;

  float threshold_;
  float iou_;
};

}  // namespace nnfuzz
