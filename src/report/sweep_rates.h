// How one model of a sweep does by the task's main metric: by condition, severity and class.
#pragma once

#include "verdict/metrics.h"

namespace nnfuzz {

// A model holds at a severity while it keeps this share of its clean figure on the same images.
constexpr double kHoldingShare = 0.9;
// With fewer images for each condition and severity, their order is rough.
constexpr uint64_t kFewestToRank = 20;

struct ConditionRates {
  struct AtSeverity {
    double severity = 0;
    Estimate accuracy;
  };

  const Transform* condition = nullptr;
  Estimate accuracy;  // over its severities
  std::vector<AtSeverity> severities;
  double holds_until = 0;

  // The first severity that was measured and at which it does not hold; null if there is none.
  const AtSeverity* gives_way() const {
    const auto found = std::ranges::find_if(severities, [&](const AtSeverity& one) {
      return one.severity > holds_until && one.accuracy.images > 0;
    });
    return found != severities.end() ? &*found : nullptr;
  }
};

struct ClassRates {
  int32_t label = 0;
  Estimate clean;
  Estimate accuracy;                                  // over all conditions
  std::map<const Transform*, Estimate> by_condition;  // with no intervals
};

// "Accuracy" is the metric, as it is in the JSON.
struct SweepRates {
  Estimate clean;
  Estimate accuracy;
  std::vector<ConditionRates> conditions;  // weakest first, as the classes are
  std::vector<ClassRates> classes;
  std::optional<double> mce;
  // What it finds when clean, and under the conditions.
  std::array<std::pair<Estimate, Estimate>, kSizes.size()> by_size;
  std::vector<ClassUnderCondition> stand_outs;
};

// `model` counts the main one as 0.
SweepRates sweep_rates(const Metrics& metrics, size_t model);

}  // namespace nnfuzz
