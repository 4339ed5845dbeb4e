// The rules of a task whose answer has several things in it: objects, regions or tags. Those that
// the model gets right with confidence in a seed are its targets, and a finding is about one.
#pragma once

#include "task/table.h"
#include "transform/motion.h"

namespace nnfuzz {

// What one model says of one target.
struct TargetResult {
  // Above 1 the model plainly has it right, and below -1 plainly wrong. Between them a score may
  // wobble across the threshold, which counts as neither.
  float signed_score = 0;
  std::optional<int32_t> label;  // what it sees there
  float confidence = 0;
  FindingKind kind = FindingKind::kMissed;  // if it is wrong
};

// A seed's labels and targets, as they lie in one mutant.
struct WarpedTruth {
  const Seed* seed;
  Motion motion;
  Annotation truth;
  // Empty for one that has left the frame, is covered, or is too small.
  std::vector<std::optional<Target>> targets;
};

class TargetTask : public Task {
 public:
  using Task::Task;

  Examination test(const TestCase& image, ModelOutputs outputs) const override;
  bool gives(int32_t answer, const Seed* seed, const Finding& finding,
             Output output) const override;
  bool is_blank(const GroundTruth& truth) const override;
  size_t breakable(const Seed& seed) const override;
  std::vector<FindingKind> finding_kinds() const override;

 private:
  // The output as a user would get it; with `faint`, also what is somewhat below the threshold.
  virtual Annotation reported(const Annotation& output, bool /*faint*/) const { return output; }
  // Turns that, with `faint`, into labels for an image that has none.
  virtual void make_pseudo_labels(Annotation& /*output*/) const {}
  virtual std::vector<Target> targets(const Annotation& truth, const Annotation& output) const = 0;
  virtual std::optional<Target> follow(const Target& target, const WarpedTruth& warped) const = 0;
  virtual TargetResult read(const Target& target, const WarpedTruth& warped,
                            const Annotation& output) const = 0;
  // What the output is surest of that is not there and was not seen in the seed, as a target that
  // is absent; of that class alone, if one is given.
  virtual std::optional<Target> phantom(const WarpedTruth& /*warped*/, const Annotation& /*output*/,
                                        std::optional<int32_t> /*label*/) const {
    return std::nullopt;
  }
  virtual MatchStats match(const Annotation& truth, const Annotation& output) const = 0;

  struct TargetComparison;
  bool prepare(Seed& seed, ModelOutputs outputs) const override;
  // Those that one model has in the clean image.
  void add_targets(Seed& seed, const Annotation& output, Shape shape,
                   std::vector<Target>& all) const;
  // The model's clean predictions, clipped to exclude letterbox padding.
  Annotation pseudo_labels(const Seed& seed, size_t model, Shape shape) const;
  WarpedTruth warp(const Seed& seed, const Recipe& recipe, Shape shape) const;
  std::vector<TargetComparison> compare(const Mistake* same, const WarpedTruth& warped,
                                        ModelOutputs outputs) const;
  Predictions whole_image(std::span<const TargetComparison> all, int32_t label,
                          ModelOutputs outputs) const;
  Mistake mistake_about(const TargetComparison& one, ModelOutputs outputs) const;
};

// For such a task's row. `object` is "object", "region" or the like.
TaskWords target_words(const std::string& model, const std::string& object,
                       const std::string& legend);

inline float log_odds(float probability) {
  const float safe = std::clamp(probability, 1e-7F, 1 - 1e-7F);
  return std::log(safe / (1 - safe));
}

}  // namespace nnfuzz
