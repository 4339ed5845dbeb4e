// A mean over the labelled classes of a score that pools the matches of many images, such as mAP,
// mean IoU or F1. Its bounds come from resampling the images, each with all of its inputs.
#pragma once

#include "task/metric.h"

namespace nnfuzz {

struct PooledHit : MatchStats::Hit {
  uint32_t image;  // its place in the resampling
};

// All that one resampling says of one class.
struct ClassSample {
  std::span<const PooledHit> hits;  // best first
  std::span<const uint8_t> drawn;   // how often each image is in it
  double truths = 0;                // never zero
  double found = 0;
  double predicted = 0;
};

class PooledMetric : public Metric {
 public:
  PooledMetric(const char* key, const char* title, const char* class_key, bool judged = true)
      : Metric({key, title, class_key, judged, true}) {}

  MetricValue value(size_t model, Slice slice) const override;
  MetricValue change(Slice slice) const override;
  std::vector<ClassUnderCondition> stand_outs(size_t model) const override;

 private:
  virtual double score(const ClassSample& sample) const = 0;
  // Whether the class's objects count in the figures by size.
  virtual bool has_size(int32_t /*label*/) const { return true; }

  void keep(const Measured& input) override;
  const MetricValue& known(size_t model, Slice slice) const;
  MetricValue measure(size_t model, std::span<const Input> inputs) const;
  std::array<Statistic, kSizes.size()> found_by_size(size_t model,
                                                     std::span<const Input> inputs) const;

  std::vector<std::vector<MatchStats>> matches_;
  // Resampling is slow, so these stay until the next update.
  mutable std::optional<Resampling> resampling_;
  mutable std::map<std::pair<size_t, Slice>, MetricValue> known_;
};

}  // namespace nnfuzz
