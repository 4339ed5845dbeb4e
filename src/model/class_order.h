// Brings models whose classes differ, or are in another order, to the classes of one run.
#pragma once

#include "model/model.h"

namespace nnfuzz {

// The classes of one model, and after them any that only other models have.
class RunClasses {
 public:
  // Two classes at one place in their models, whose names the other model lacks. They may be one
  // class that was renamed.
  struct Pair {
    int32_t first;  // of the first model
    int32_t added;
  };

  // `names` may be empty, or fewer than `count`.
  RunClasses(std::vector<std::string> names, int count);

  // For each of the model's classes, the run's: by name where both have names, and else by place.
  // Throws InputError if neither is possible.
  std::vector<int32_t> add(const Model& model);

  int count() const { return first_count_ + static_cast<int>(added_.size()); }
  const std::vector<std::string>& added() const { return added_; }
  const std::vector<Pair>& pairs() const { return pairs_; }
  // Takes a pair for one class, in maps that add() gave: the added one, or else the first. An added
  // class that is no longer used is dropped, so pairs go from the last to the first.
  void unite(Pair pair, bool as_added, std::span<std::vector<int32_t>> maps);

 private:
  std::vector<int32_t> by_name(const std::vector<std::string>& names, int shift);

  std::vector<std::string> names_;
  int first_count_;
  std::vector<std::string> added_;
  std::vector<Pair> pairs_;
};

// The model, predicting in the classes of a run that is settled. Each pair counts as one class.
Model in_run_classes(const Model& model, const std::vector<std::string>& names, int count);

}  // namespace nnfuzz
