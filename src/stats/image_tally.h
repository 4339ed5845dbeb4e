// A mean over inputs that are added one image at a time, so that none has to be kept.
#pragma once

#include "stats/rates.h"

namespace nnfuzz {

class ImageTally {
 public:
  void add(double value, double weight = 1) {
    sum_ += value * weight;
    weight_ += weight;
  }
  void end_image() {
    images_.add(sum_, weight_);
    sum_ = weight_ = 0;
  }

  const Clusters& images() const { return images_; }
  // It counts images, however many inputs each gave.
  Estimate estimate() const { return estimate_mean(images_, images_.count()); }

 private:
  Clusters images_;
  double sum_ = 0;
  double weight_ = 0;
};

}  // namespace nnfuzz
