// Draws the mutants that a step of training chooses from, with the fuzzer's own transforms.
#pragma once

#include <span>
#include <vector>
#include "base/pool.h"
#include "transform/mutator.h"

namespace nnfuzz {

struct MutantSettings {
  MutationSettings mutation;
  // Each image becomes its hardest mutant of a few. Otherwise it becomes one at random.
  bool search = false;
  // Only the samples before this are mutated. Those after are findings, and mutants already.
  size_t originals = SIZE_MAX;
  WorkerPool* pool = nullptr;
};

class TrainingMutants {
 public:
  // The images outlive it.
  TrainingMutants(ImageSpan images, const MutantSettings& settings);

  size_t tries() const { return tries_; }
  // Whether there is a smooth field for a gradient to set.
  bool has_field() const;

  // tries() mutants of each row's image, row by row. Valid until the next call.
  ImageSpan draw(std::span<const int64_t> rows, uint64_t key);
  // Of the rows drawn last: the `chosen` one of all their mutants, with its field set by the
  // `slopes` of the loss for each value of that row's image.
  ImageSpan refine(std::span<const int64_t> rows, std::span<const int64_t> chosen,
                   std::span<const float> slopes);

 private:
  Drawn draw_one(Mutator& mutator, ConstPixels seed, Random& random, Recipe& recipe,
                 Pixels image) const;
  void each(size_t count, const WorkerPool::Task& task) const;

  ImageSpan images_;
  MutantSettings settings_;
  size_t tries_;
  std::vector<Mutator> mutators_;  // one for each worker
  std::vector<Recipe> recipes_;
  Images drawn_;
  Images refined_;
};

}  // namespace nnfuzz
