// mAP as COCO defines it.
#pragma once

#include "task/pooled_metric.h"

namespace nnfuzz {

class AveragePrecision : public PooledMetric {
 public:
  // The mean over the first `thresholds` of IoU.
  AveragePrecision(int thresholds, const char* key, const char* title, const char* class_key,
                   bool judged)
      : PooledMetric(key, title, class_key, judged), thresholds_(thresholds) {}

 private:
  MatchStats reduced(const MatchStats& matches) const override;
  Resampled score(const ClassSample& sample) const override;
  // An object counts toward the precision at its own rank, which matters most where there are few.
  Bias bias_of_one_image() const override { return {.upward = 0.7}; }

  int thresholds_;
};

}  // namespace nnfuzz
