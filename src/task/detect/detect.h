// Detection: boxes. An output holds every candidate, before non-maximum suppression, so that an
// object's score can be followed far below the threshold. Alone, a model has found an object if any
// decoder could find it. Beside another model, a box has only its best class, as it has in use.
#pragma once

#include "task/detect/box_matching.h"
#include "task/target_task.h"

namespace nnfuzz {

class Detection : public TargetTask {
 public:
  using TargetTask::TargetTask;

  MetricList metrics() const override;
  Review review(const Annotation& truth, Output output) const override;
  std::shared_ptr<Metric> repair_metric() const override;
  bool is_lost(const Seed& seed) const override;

 protected:
  Annotation reported(const Annotation& output, bool faint) const override;
  void make_pseudo_labels(Annotation& output) const override;
  std::vector<Target> targets(const Annotation& truth, const Annotation& output) const override;
  TargetResult read(const Target& target, const WarpedTruth& warped,
                    const Annotation& output) const override;
  MatchStats match(const Annotation& truth, const Annotation& output) const override;

  Review review_by(const Likeness& likeness, const Annotation& truth,
                   const Annotation& output) const;
  // Whether the candidate has the target's class, and about its place.
  bool may_be(const Object& candidate, const Target& target) const;

 private:
  std::optional<Target> follow(const Target& target, const WarpedTruth& warped) const override;
  std::optional<Target> phantom(const WarpedTruth& warped, const Annotation& output,
                                std::optional<int32_t> label) const override;

  // The score whose odds are so many times the threshold's.
  float at_odds(float factor) const;
  // The score that makes an object a target. Two models can plainly disagree on a less sure one.
  float sure_score() const;
  TargetResult read_phantom(const Target& target, const Annotation& output) const;
  bool is_explained(const Object& candidate, const WarpedTruth& warped) const;
};

}  // namespace nnfuzz
