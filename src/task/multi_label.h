// A set of labels, each with a score of its own. An answer has an object for every class, in order.
#pragma once

#include "task/task.h"

namespace nnfuzz {

class MultiLabel : public Task {
 public:
  explicit MultiLabel(float threshold) : threshold_(threshold) {}

  Annotation reported(const Annotation& answer, bool faint) const override;
  Annotation stand_in(const Annotation& answer) const override;
  std::vector<Target> targets(const Annotation& truth, const Annotation& answer) const override;
  Annotation carry(const Annotation& truth, const Motion& motion) const override;
  std::optional<Target> follow(const Target& target, const View& view) const override;
  Sighting read(const Target& target, const View& view, const Annotation& answer) const override;
  Grade grade(const Annotation& truth, const Annotation& answer) const override;

 private:
  float hold(float score, bool absent) const;

  float threshold_;
};

}  // namespace nnfuzz
