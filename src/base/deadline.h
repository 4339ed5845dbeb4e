// The moment by which some work is to end. A command has one for its --time, and each stage takes
// its own from what is left of that.
#pragma once

#include <algorithm>
#include <cmath>

#include "base/stopwatch.h"

namespace nnfuzz {

class Deadline {
 public:
  // It never passes.
  Deadline() = default;
  explicit Deadline(double seconds, Stopwatch since = {}) : seconds_(seconds), since_(since) {}

  bool is_set() const { return std::isfinite(seconds_); }
  bool passed() const { return left() == 0; }
  double spent() const { return since_.seconds(); }
  // Both are in seconds, and infinite unless it is set.
  double whole() const { return seconds_; }
  double left() const { return std::max(seconds_ - spent(), 0.0); }

  // For a stage that starts now, and may take this share of what is left.
  Deadline share(double part) const { return is_set() ? Deadline(part * left()) : *this; }
  // Moved to this multiple of the whole time.
  Deadline scaled(double factor) const { return Deadline(factor * seconds_, since_); }

 private:
  double seconds_ = INFINITY;
  Stopwatch since_;
};

}  // namespace nnfuzz
