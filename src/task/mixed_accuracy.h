// The change in accuracy, where only some images have labels.
//
// An input on which two models agree adds nothing to the change, whatever its label is. So each
// image's part is known up to its label. The images on which the models disagree when clean are one
// group, and the rest another. In each, the first that were asked for are a random sample.
#pragma once

#include "task/mean_metric.h"

namespace nnfuzz {

class MixedAccuracy : public MeanMetric {
 public:
  // A model's own value is its agreement with the baseline's clean answers.
  MixedAccuracy();

  MetricValue change(Slice slice) const override;

 private:
  struct Asked {
    std::optional<int32_t> label;
    std::array<int32_t, 2> answers;  // to the clean image
    double draw;

    bool is_disputed() const { return answers[0] != answers[1]; }
  };

  void keep(const Measured& input) override;
  // For each group, the draw of the last image of its sample.
  std::array<double, 2> sample_ends() const;

  std::vector<std::array<int32_t, 2>> answers_;  // by place
  std::unordered_map<uint32_t, Asked> images_;   // by row
};

}  // namespace nnfuzz
