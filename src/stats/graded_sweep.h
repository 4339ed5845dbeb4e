// A sweep's rates and a check's verdict for the tasks beyond classification. Each figure pools the
// inputs that it is about, and its interval comes from resampling the images.
#pragma once

#include <functional>
#include "stats/check.h"
#include "stats/grades.h"
#include "stats/sweep_rates.h"

namespace nnfuzz {

class GradedSweep {
 public:
  explicit GradedSweep(const RunSettings& settings) : settings_(&settings) {}

  void add(const Seed& image, std::span<const Observation> inputs);
  // After the last of those.
  void score();

  // `model` counts the main one as 0.
  SweepRates rates(size_t model) const;
  Check check(double tolerance, double risk) const;

 private:
  // A condition's id, and a severity in hundredths or zero for all.
  using Part = std::pair<int, int>;
  static constexpr Part kClean{-1, 0};
  static constexpr Part kAllConditions{-2, 0};

  struct Input {
    uint32_t image;
    Part part;
    std::shared_ptr<const Scene> scene;
  };

  Scores score(size_t model, const std::function<bool(const Input&)>& wanted) const;
  const Scores& scores(size_t model, Part part) const;
  ConditionRates condition_rates(size_t model, const Transform* condition) const;
  std::vector<ClassUnderCondition> stand_outs(size_t model) const;
  void add_worse_pairs(Check& check, double risk) const;

  const RunSettings* settings_;
  std::vector<Input> inputs_;
  uint32_t images_ = 0;
  std::optional<Resampling> resampling_;
  std::vector<std::map<Part, Scores>> scores_;  // by model
};

}  // namespace nnfuzz
