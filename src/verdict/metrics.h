// All that is counted of a sweep's inputs. A sweep updates it as it commits them, and a report, a
// merged run or a resumed one gives it the stored rows.
#pragma once

#include "store/run_store.h"
#include "task/table.h"
#include "verdict/evidence.h"

namespace nnfuzz {

class Metrics {
 public:
  // The task's main metric, those that are shown, and in a check those that are judged; or `all`.
  explicit Metrics(RunSettings settings, bool all = false);
  // With all that the run has stored.
  explicit Metrics(const RunStore& store,
                   const std::function<void(const Observation&)>& visit = {});

  // In any order. The first is the image's clean input.
  void update(const Seed& image);
  void update(const Seed& image, const Observation& input);

  const RunSettings& settings() const { return settings_; }
  // Those that have something to measure.
  MetricList each() const;
  const Metric& main() const { return *metrics_[0]; }
  // Adds what it knows of the images.
  Evidence completed(Evidence evidence) const;

 private:
  void measure(Measured input);

  RunSettings settings_;
  std::unique_ptr<const Task> task_;
  MetricList metrics_;
  SeedCounts images_;
  uint64_t labelled_ = 0;
  uint64_t disputed_ = 0;
  std::unordered_map<uint32_t, int> weights_;  // by row; empty if all images count alike
  uint64_t non_finite_seeds_ = 0;
  NonFinite non_finite_;
  std::vector<int32_t> answers_;  // of the model that is trusted, to clean images
};

}  // namespace nnfuzz
