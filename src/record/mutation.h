// How far mutation may go.
#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "record/recipe.h"

namespace nnfuzz {

// In the counts of Step::amount. From zero to zero turns a kind of step off.
struct Range {
  int low = 0;
  int high = 0;

  bool enabled() const { return low != 0 || high != 0; }
  int reach() const { return std::max(-low, high); }
};

// DeepHunter's test of whether a mutant still shows what its reference image shows.
struct Constraint {
  double alpha = 0.02;
  double beta = 0.2;

  bool few_changes(const Difference& change, size_t size) const {
    return static_cast<double>(change.changed) < alpha * static_cast<double>(size);
  }
  bool small_changes(const Difference& change) const { return change.largest < beta * 255; }
  bool allows(const Difference& change, size_t size) const {
    return few_changes(change, size) || small_changes(change);
  }
};

struct MutationSettings {
  std::array<Range, kStepKinds> ranges{};
  Constraint constraint;

  Range& operator[](StepKind kind) { return ranges[static_cast<size_t>(kind)]; }
  const Range& operator[](StepKind kind) const { return ranges[static_cast<size_t>(kind)]; }
};

// "safe" or "wide", for images of this shape.
MutationSettings mutation_preset(const std::string& name, Shape shape);

}  // namespace nnfuzz
