// Decides whether an image is a finding, for the tasks beyond classification. Pure.
#pragma once

#include <span>
#include "oracle/oracle.h"
#include "task/task.h"

namespace nnfuzz {

// What an image is expected to show.
struct Expected {
  int32_t label = 0;  // of a classifier
  // Of the other tasks.
  const Scene* seed = nullptr;
  const Recipe* recipe = nullptr;
  // One for each target, and a last for phantoms. A finding is about one that is not, if it can be.
  std::span<const uint8_t> broken;
  const Finding* same = nullptr;  // judge only the object of this
};

inline Expected expected_of(const Seed& seed, const Recipe& recipe) {
  return {seed.label, seed.opinions.scene.get(), &recipe};
}

struct Examination {
  Opinions opinions;
  Verdict verdict;
  // Of the other tasks: the margin of the targets that are not broken yet, if there are any; and
  // for a failure its object, class and opinions.
  std::optional<float> open_margin;
  std::shared_ptr<const Finding> about;

  // Sets what a failure says of its finding.
  void describe(Finding& finding, int32_t label) const;
};

using ModelAnswers = std::span<const Annotation* const>;

// A seed's scene, from the models' answers to it. `given` has labels only if `labelled`.
Scene survey_scene(const Task& task, Failure failure, const Annotation& given, bool labelled,
                   ModelAnswers answers, Shape shape);

Examination judge_scene(const Task& task, Failure failure, const Expected& expected,
                        ModelAnswers answers, Shape shape);

// Whether one more model has the finding's object right.
bool has_it_right(const Task& task, const Scene& seed, const Finding& finding,
                  const Annotation& answer, Shape shape);

}  // namespace nnfuzz
