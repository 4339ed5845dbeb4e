// The rules of a detector that also gives each object a figure: a mask, or key points. All that a
// detector is tested for still holds, and an object also fails when its figure falls apart.
#pragma once

#include "task/detect/detect.h"

namespace nnfuzz {

class FigureTask : public Detection {
 public:
  struct Traits {
    std::string key;    // "mask", as in mask_map
    std::string title;  // the same for a reader
    FindingKind failure;
    size_t most_ranked;  // detections of a class in one image, as COCO has it
  };

  FigureTask(const TaskSettings& settings, Traits traits)
      : Detection(settings), traits_(std::move(traits)) {}

  MetricList metrics() const override;
  Review review(const Annotation& truth, Output output) const override;
  std::shared_ptr<Metric> repair_metric() const override;
  std::vector<FindingKind> finding_kinds() const override;
  bool gives(int32_t answer, const Seed* seed, const Finding& finding,
             Output output) const override;

 protected:
  MatchStats match(const Annotation& truth, const Annotation& output) const override;

 private:
  // For one image. It may give zero in place of any likeness under `least`.
  virtual std::unique_ptr<Likeness> likeness(float least) const = 0;
  // Whether a labelled figure has enough in it for a finding to rest on.
  virtual bool is_telling(const Object& /*truth*/) const { return true; }

  Annotation reported(const Annotation& output, bool faint) const override;
  std::vector<Target> targets(const Annotation& truth, const Annotation& output) const override;
  TargetResult read(const Target& target, const WarpedTruth& warped,
                    const Annotation& output) const override;

  // The best likeness among the detections of the target that a user gets. Empty if there is
  // nothing to compare.
  std::optional<float> fit_of(const Target& target, const Annotation& truth,
                              const Annotation& output) const;

  Traits traits_;
};

}  // namespace nnfuzz
