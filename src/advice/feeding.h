// One way to feed the model, with what it has given on the sample so far.
#pragma once

#include <map>

#include "advice/sample.h"
#include "advice/scores.h"
#include "task/task.h"

namespace nnfuzz {

// How a model answers, as far as that shows without labels.
struct Bearing {
  size_t non_finite = 0;  // images
  size_t sure = 0;        // things that a search could try to break
  // The rest is of a classifier.
  bool one_answer = false;
  size_t classes = 0;     // among its answers
  double entropy = 0;     // of those
  double confidence = 0;  // on average
};

class Feeding {
 public:
  // The sample's own model starts with any outputs that the sample has.
  explicit Feeding(AdviceSample& sample);
  Feeding(AdviceSample& sample, Model model);

  const Model& model() const { return model_; }
  // Whether that model would get nearly the same values for every image.
  bool is_like(const Model& other) const;

  // Returns how many of them had not been run before.
  size_t run(std::span<const size_t> places);
  void run_all();

  // Of an image that has been run. `offset` is added to its labels. Without labels, the score is
  // for being sure of things, and of other things than in the other images.
  Output output(size_t place) const { return {&*outputs_[place], 0}; }
  ImageScore score(size_t place, int offset);

  // The rest need every image to have been run.
  // The task's main metric.
  double figure(int offset);
  // The scores, with a classifier's logits scaled to suit it best. A feed that only makes it more
  // or less sure of the same answers then gains nothing.
  std::vector<double> calibrated_scores(int offset);
  // By image.
  std::vector<std::vector<Naming>> namings(int offset) const;
  Bearing bearing() const;

 private:
  Annotation truth(size_t place, int offset) const;
  Seed surveyed(size_t place, int offset) const;

  AdviceSample* sample_;
  Model model_;
  std::unique_ptr<const Task> task_;
  std::vector<std::optional<PredictionBatch>> outputs_;
  std::map<int32_t, size_t> answers_;  // how many images got each class
  size_t done_ = 0;
  std::map<std::pair<size_t, int>, ImageScore> scores_;
  std::map<int, double> figures_;
};

// A feed, and what is added to the labels.
struct SetUp {
  Feeding* feeding;
  int offset = 0;

  bool operator==(const SetUp&) const = default;
  ImageScore score(size_t place) const { return feeding->score(place, offset); }
  double figure() const { return feeding->figure(offset); }
};

}  // namespace nnfuzz
