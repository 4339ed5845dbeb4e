// Precision and recall against the score threshold.
#pragma once

#include "errors/census.h"

namespace nnfuzz {

struct CurvePoint {
  double threshold = 0;
  double precision = 0;
  double recall = 0;
  double f1 = 0;
};

struct AtThreshold {
  double threshold = 0;
  Estimate precision;
  Estimate recall;
  Resampled f1;
};

struct Thresholds {
  std::vector<CurvePoint> curve;  // at each hundredth where the model reports anything
  AtThreshold current;
  AtThreshold best;  // by F1
  // In F1, where each half of the images has the threshold that is best on the other.
  Estimate gain;
};

Thresholds study_thresholds(const Census& census, float current);

}  // namespace nnfuzz
