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
  Resampled score(const ClassSample& sample) const override;
  // An object counts toward the precision at its own rank, which matters most where there are few.
  // In simulations, classes of one image add about 0.14 to an mAP of 0.35.
  double bias_of_one_image(double figure) const override { return 0.7 * figure * (1 - figure); }

  int thresholds_;
};

}  // namespace nnfuzz
