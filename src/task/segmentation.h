// A class for each pixel. A target is the region of one class.
#pragma once

#include "task/task.h"

namespace nnfuzz {

class Segmentation : public Task {
 public:
  explicit Segmentation(float iou_threshold) : least_iou_(iou_threshold) {}

  Annotation reported(const Annotation& answer, bool faint) const override;
  Annotation stand_in(const Annotation& answer) const override;
  std::vector<Target> targets(const Annotation& truth, const Annotation& answer) const override;
  Annotation carry(const Annotation& truth, const Motion& motion) const override;
  std::optional<Target> follow(const Target& target, const View& view) const override;
  Sighting read(const Target& target, const View& view, const Annotation& answer) const override;
  Grade grade(const Annotation& truth, const Annotation& answer) const override;

 private:
  float least_iou_;  // of a region that counts
};

}  // namespace nnfuzz
