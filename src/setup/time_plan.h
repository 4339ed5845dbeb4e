// Fits the work before and after a search into its budget of time, and says how long it will take.
#pragma once

#include <optional>
#include "base/console.h"
#include "base/pool.h"
#include "base/stopwatch.h"
#include "oracle/run_models.h"
#include "record/job.h"

namespace nnfuzz {

class TimePlan {
 public:
  // Times the models. `clock` began with the command, and outlives this.
  TimePlan(const RunModels& models, const JobRequest& request, const Stopwatch& clock,
           WorkerPool& pool);

  // The most images that each part may take; empty for any number. A gate's verdict and a shard's
  // seeds must not depend on a machine's speed, so those runs have no limit.
  std::optional<size_t> most_seeds() const { return affordable(0.4); }
  std::optional<size_t> most_profiled() const { return affordable(0.4); }
  std::optional<size_t> most_sampled() const { return affordable(0.1); }

  // What to keep back from the search, of `seeds` seeds.
  double closing_seconds(size_t seeds) const;
  // Before `inputs` more that are not the search's. It says nothing of a wait too short to matter.
  void announce(size_t inputs, size_t seeds, Console& console) const;

 private:
  // With this share of the time that is left.
  std::optional<size_t> affordable(double share) const;
  double seconds_left() const;

  const RunModels* models_;
  Budget budget_;
  bool elastic_;
  const Stopwatch* clock_;
  double input_seconds_;  // with all threads at work
};

}  // namespace nnfuzz
