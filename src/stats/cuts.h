// Where to cut a variable's values so that one part has clearly more failures than the rest.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "stats/rates.h"

namespace nnfuzz {

struct Failures {
  double things = 0;
  double failed = 0;

  void add(double credit, double weight = 1) {
    things += weight;
    failed += weight * (1 - credit);
  }
  Failures operator+(const Failures& other) const {
    return {things + other.things, failed + other.failed};
  }
  Failures operator-(const Failures& other) const {
    return {things - other.things, failed - other.failed};
  }
  double rate() const { return ratio(failed, things); }
  double log_likelihood() const {
    const auto term = [&](double count) {
      return count > 1e-9 ? count * std::log(count / things) : 0;
    };
    return term(failed) + term(things - failed);
  }
};

// That a part fails more often than the rest of all: twice the logarithm of the likelihood ratio.
double evidence_of(const Failures& part, const Failures& all);

// The things of a sample, by their values of one variable. Those with no value are only in `all`.
struct SortedValues {
  std::vector<std::pair<double, Failures>> things;
  Failures all;
};

struct Interval {
  double low = -INFINITY;
  double high = INFINITY;
};

enum class Part { kLowEnd, kHighEnd, kMiddle };

// The likeliest place of a weak part of that kind, with round ends; empty if none is weaker.
std::optional<Interval> weak_part(const SortedValues& values, Part part);
// The single values that several things have, and that look weaker.
std::vector<double> weak_levels(const SortedValues& values);

}  // namespace nnfuzz
