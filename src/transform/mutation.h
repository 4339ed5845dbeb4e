// How far mutation may go.
#pragma once

#include <map>
#include <string>

#include "transform/transform.h"

namespace nnfuzz {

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

// For conditions, which their severity bounds instead.
inline constexpr Constraint kNoConstraint{.beta = 1.01};

struct MutationSettings {
  // By name, of the transforms that are on. One that is absent is off, so a transform that is added
  // later plays no part in an older run.
  std::map<std::string, Range, std::less<>> ranges;
  Constraint constraint;
  bool changes_bars = false;  // conditions change a letterbox's bars too, in run formats 2 to 5

  // The part of an image that conditions are to change.
  Window window_for(const Photo* photo, Shape image) const {
    return changes_bars ? Window{} : photo_window(photo, image);
  }
  // Whether it is of conditions, which no other transform goes with.
  bool is_real() const;
  Range range(const Transform& transform) const;
  void set_range(const Transform& transform, Range range);
};

MutationSettings default_mutation(const Preset& preset);

}  // namespace nnfuzz
