#include "task/reported_metrics.h"

#include "task/pooled_metric.h"

namespace nnfuzz {
namespace {

// The things that were found, as a share of the labelled or of the reported ones.
class FoundShare : public PooledMetric {
 public:
  FoundShare(MetricInfo info, Resampled ClassSample::* whole, Reported reported)
      : PooledMetric(std::move(info)), whole_(whole), reported_(std::move(reported)) {}

 private:
  Resampled score(const ClassSample& sample) const override {
    return sample.labelled ? sample.found / sample.*whole_ : Resampled{};
  }
  MatchStats reduced(const MatchStats& matches) const override { return reported_(matches); }
  bool joins_classes() const override { return true; }
  bool has_size(int32_t /*label*/) const override { return false; }

  Resampled ClassSample::* whole_;
  Reported reported_;
};

class Specificity : public PooledMetric {
 public:
  explicit Specificity(Reported reported)
      : PooledMetric(
            {.key = "specificity",
             .title = "specificity",
             .meaning =
                 "Specificity is how often a model does not report a class that no label has"}),
        reported_(std::move(reported)) {}

  bool applies() const override { return has_unlabelled_class(); }

 private:
  Resampled score(const ClassSample& sample) const override {
    if (sample.labelled) return {};
    return combined([](double inputs, double reported) { return 1 - reported / inputs; },
                    *sample.inputs, sample.predicted);
  }
  MatchStats reduced(const MatchStats& matches) const override {
    MatchStats stats = reported_(matches);
    for (MatchStats::Count& count : stats.counts) count.predicted = std::min(count.predicted, 1U);
    return stats;
  }
  bool has_size(int32_t /*label*/) const override { return false; }
  bool counts_empty_images() const override { return true; }

  Reported reported_;
};

}  // namespace

std::shared_ptr<Metric> precision(Reported reported) {
  const MetricInfo info{
      .key = "precision",
      .title = "precision",
      .over_classes = true,
      .meaning =
          "Precision is the share of what a model reports, at its score threshold, that is right"};
  return std::make_shared<FoundShare>(info, &ClassSample::predicted, std::move(reported));
}

std::shared_ptr<Metric> recall(Reported reported) {
  return found_share({.key = "recall",
                      .title = "recall",
                      .over_classes = true,
                      .meaning = "Recall is the share of the labelled things that a model reports "
                                 "at its score threshold"},
                     std::move(reported));
}

std::shared_ptr<Metric> found_share(MetricInfo info, Reported reported) {
  return std::make_shared<FoundShare>(std::move(info), &ClassSample::truths, std::move(reported));
}

std::shared_ptr<Metric> specificity(Reported reported) {
  return std::make_shared<Specificity>(std::move(reported));
}

}  // namespace nnfuzz
