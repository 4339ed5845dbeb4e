// Draws recipes of conditions: one, or two of different causes, in the order in which light meets
// them. Two of one cause would repeat or undo each other, as low light and overexposure do.
#pragma once

#include "base/random.h"
#include "transform/conditions.h"
#include "transform/mutation.h"

namespace nnfuzz {

class ConditionDraws {
 public:
  explicit ConditionDraws(const MutationSettings& settings);

  // Those that are on.
  const Conditions& conditions() const { return conditions_; }
  // The highest severity, as an amount.
  int cap() const { return cap_; }

  // The ways of Mutator, for conditions.
  Recipe fresh(Random& random) const;
  Recipe extend(const Recipe& parent, Random& random) const;
  Recipe nudge(Recipe recipe, float stride, Random& random) const;

  // With `step` added, in place of any of its cause; and of the milder one, if there were two.
  static Recipe with(Recipe recipe, const Step& step);

 private:
  Step draw(Random& random) const;

  Conditions conditions_;
  int cap_ = 0;
};

}  // namespace nnfuzz
