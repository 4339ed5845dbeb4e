// mAP as COCO defines it.
#pragma once

#include "task/pooled_metric.h"

namespace nnfuzz {

class AveragePrecision : public PooledMetric {
 public:
  // The mean over the first `thresholds` of IoU.
  AveragePrecision(int thresholds, const char* key, const char* title, const char* class_key,
                   bool judged)
      : PooledMetric(key, title, class_key, judged), curves_(thresholds) {}

 private:
  double score(const ClassSample& sample) const override;

  // For each threshold: the levels of recall reached at each hit, and the precision there.
  mutable std::vector<std::vector<std::pair<int, double>>> curves_;
};

}  // namespace nnfuzz
