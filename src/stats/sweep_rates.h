// How often one model of a sweep is right: by condition, severity and class.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "record/finding.h"
#include "record/settings.h"
#include "stats/image_tally.h"
#include "transform/conditions.h"

namespace nnfuzz {

// A model holds at a severity while it keeps this share of its clean accuracy on the same images.
constexpr double kHoldingShare = 0.9;

struct ConditionRates {
  struct AtSeverity {
    double severity = 0;
    Estimate accuracy;
  };

  const Transform* condition = nullptr;
  Estimate accuracy;  // over its severities
  std::vector<AtSeverity> severities;
  double holds_until = 0;
};

struct ClassRates {
  struct Count {
    uint64_t right = 0;
    uint64_t inputs = 0;
  };

  int32_t label = 0;
  Estimate clean;
  Estimate accuracy;  // over all conditions
  std::map<const Transform*, Count> by_condition;
  std::map<const Transform*, Estimate> graded;  // in place of that, for the other tasks
};

// A class that one condition harms far more than it does the others.
struct ClassUnderCondition {
  int32_t label = 0;
  const Transform* condition = nullptr;
  double severity = 0;  // zero for all of them
  double clean = 0;
  Estimate figure;  // in a check, the change
};

// Without labels, "right" is the model's own answer for the clean image; in a check, the
// baseline's.
struct SweepRates {
  Estimate clean;
  Estimate accuracy;
  std::vector<ConditionRates> conditions;  // weakest first, as the classes are
  std::vector<ClassRates> classes;
  std::optional<double> mce;
  // Of the tasks beyond classification, whose "accuracy" is their own measure.
  std::array<std::pair<Estimate, Estimate>, kSizes.size()>
      by_size;  // found when clean, and under the conditions
  std::vector<ClassUnderCondition> stand_outs;

  void put_weakest_first();
};

class SweepTally {
 public:
  // `model` counts the main one as 0.
  SweepTally(const RunSettings& settings, size_t model) : settings_(&settings), model_(model) {}

  void add(const Seed& image, std::span<const Observation> inputs);
  SweepRates result() const;

 private:
  struct CellTally {
    ImageTally right;
    ImageTally clean;  // on the same images
  };
  struct ClassTally {
    ImageTally clean;
    ImageTally right;
    std::map<const Transform*, ClassRates::Count> by_condition;
  };

  ConditionRates condition_rates(const Transform* condition) const;

  const RunSettings* settings_;
  size_t model_;
  ImageTally clean_;
  ImageTally all_;
  std::map<const Transform*, ImageTally> conditions_;
  std::map<std::pair<const Transform*, int>, CellTally> cells_;
  std::map<int32_t, ClassTally> classes_;
};

}  // namespace nnfuzz
