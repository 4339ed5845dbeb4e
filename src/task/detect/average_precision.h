// mAP as COCO defines it.
#pragma once

#include "task/pooled_metric.h"

namespace nnfuzz {

class AveragePrecision : public PooledMetric {
 public:
  // The mean over the first `thresholds` of IoU. With `of_figures`, see MatchStats::figures.
  AveragePrecision(int thresholds, MetricInfo info, bool of_figures = false);

 private:
  MatchStats reduced(const MatchStats& all) const override;
  Resampled score(const ClassSample& sample) const override;
  // An object counts toward the precision at its own rank, which matters most where there are few.
  Bias bias_of_one_image() const override { return {.upward = 0.7}; }

  int thresholds_;
  bool of_figures_;
};

}  // namespace nnfuzz
