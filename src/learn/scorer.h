// Scores retrained models on images that they were not trained on. Every model meets the same
// images, conditions and budget of search, so that two can be compared image by image.
#pragma once

#include <string>
#include "base/pool.h"
#include "data/dataset.h"
#include "model/model.h"
#include "stats/rates.h"
#include "transform/conditions.h"
#include "transform/mutation.h"

namespace nnfuzz {

// How much each model is tested.
struct ScoringSizes {
  size_t clean = 0;       // images
  size_t seeds = 0;       // of those that the first model gets right
  size_t inputs = 0;      // of the search
  size_t conditions = 0;  // images under those trained on, and as many under the others
};

// As large as about `inputs` in all allow.
ScoringSizes scoring_sizes(size_t test_images, double inputs, bool real);

// By measure: for each image in turn, '1' if it counts toward the rate, and else '0'. The measures
// are "clean", "broken" and, for real conditions, "conditions" and "kept_out".
using Outcomes = std::map<std::string, std::string>;

Estimate rate_of(const std::string& outcomes);
// The second's rate less the first's.
Estimate change_between(const std::string& first, const std::string& second);

// The conditions that training with these settings never meets.
Conditions kept_out_conditions(const MutationSettings& mutation);

class Scorer {
 public:
  // `first` is the model as given.
  Scorer(const Model& first, const Samples& test, MutationSettings mutation, ScoringSizes sizes,
         uint64_t key, WorkerPool& pool);

  const Samples& clean() const { return clean_; }
  // The model taps its logits.
  Outcomes score(const Model& model) const;

 private:
  std::string right_answers(const Model& model, const Samples& samples) const;
  std::string broken_seeds(const Model& model) const;
  Samples under(const Conditions& conditions, const Samples& images) const;

  MutationSettings mutation_;
  size_t inputs_;
  uint64_t key_;
  WorkerPool* pool_;
  Samples clean_;
  Samples seeds_;
  std::map<std::string, Samples> conditioned_;  // by measure
};

}  // namespace nnfuzz
