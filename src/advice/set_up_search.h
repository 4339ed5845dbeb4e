// Changes one thing at a time in a model's set-up, while that helps.
#pragma once

#include <deque>

#include "advice/race.h"

namespace nnfuzz {

class SetUpSearch {
 public:
  // Runs the present set-up on any images that have not had it.
  explicit SetUpSearch(AdviceSample& sample);

  SetUp start() { return {&feedings_.front()}; }
  // Whether it scores near zero as it is set up; or, without labels, gives one answer or none.
  bool starts_lost() const { return lost_; }
  // The start, if nothing beats it.
  SetUp best();
  // Whether it feeds the model as its description or its family asks.
  bool is_usual(SetUp set_up) const;
  // By best(), beside the present one.
  size_t feeds_tried() const { return feedings_.size() - 1; }

 private:
  Feeding& feeding_for(const Model& model);
  bool is_lost(SetUp set_up, std::optional<double> figure) const;
  std::vector<Rival> rivals(SetUp now, bool first, bool lost);

  AdviceSample* sample_;
  std::deque<Feeding> feedings_;
  std::optional<Model> usual_;
  bool lost_ = false;
  bool poor_ = false;  // low enough to try what is rarely the cause
};

}  // namespace nnfuzz
