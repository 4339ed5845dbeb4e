// How well one output fits an image's labels, for each part that labels can have. Unlike a count of
// right answers, these scores move on every image, so few images can tell two set-ups apart.
#pragma once

#include "task/outputs.h"

namespace nnfuzz {

struct ImageScore {
  // Higher is better. Losing a sure answer costs about 1, whatever the task.
  double value = 0;
  // How much another set-up is likely to move it: most where the model is unsure.
  double telling = 0;
};

// A class label and tags score by log-loss, boxes by each labelled object's best candidate, and a
// mask by the IoU of each class but the background.
ImageScore score_image(Parts parts, const Annotation& truth, Output output);

// The softmax of a classifier's logits times `sharpness`; zero for a class that it lacks.
double class_chance(Output output, int32_t label, double sharpness = 1);
// The score of a right answer that was given that chance.
double log_score(double chance);

// A labelled class, and the class that the model gives the same thing.
using Naming = std::pair<int32_t, int32_t>;
// Each only once. Objects that the model misses at that threshold have none.
std::vector<Naming> namings(Parts parts, const Annotation& truth, Output output, float threshold);

// With `offset` added to every class. One that is then not among the model's no longer counts.
Annotation with_offset(Annotation truth, int offset, int classes);

}  // namespace nnfuzz
