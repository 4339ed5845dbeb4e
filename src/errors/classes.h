// Which classes the model gets wrong, and what it takes them for.
#pragma once

#include "errors/census.h"

namespace nnfuzz {

struct ClassErrors {
  int32_t label = 0;
  uint64_t things = 0;         // that the labels have
  uint64_t false_reports = 0;  // of things that are something else, or nothing
  Estimate rate;
  bool is_surely_weak = false;  // it is below the whole, allowing for how many classes there are
};

struct ConfusionCell {
  int32_t label = 0;
  int32_t predicted = 0;
  uint64_t count = 0;

  // Whether the model takes one class for another, or gives NaN.
  bool is_confusion() const {
    return label != predicted && label != kNoThing && predicted != kNoThing;
  }
};

struct ClassStudy {
  CreditTally all;                   // the labelled things
  std::vector<ClassErrors> classes;  // the weakest first
  std::vector<ConfusionCell> cells;  // the fullest first
};

ClassStudy study_classes(const Census& census);

}  // namespace nnfuzz
