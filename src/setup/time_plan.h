// Fits the work before and after a search into the command's deadline, and says how long it will
// take.
#pragma once

#include <optional>

#include "base/console.h"
#include "base/deadline.h"
#include "base/pool.h"
#include "oracle/run_models.h"
#include "setup/start.h"

namespace nnfuzz {

class TimePlan {
 public:
  // Times the models.
  TimePlan(const RunModels& models, const RunPlan& plan, WorkerPool& pool);

  // For a stage before the search that starts now, and would take this share of what is left. A
  // gate fails if anything is left out, so there a stage may take nearly all.
  Deadline stage(double share) const;
  // How many images such a stage should take, if each also needs so many seconds to be read. Empty
  // for any number.
  std::optional<size_t> affordable(double share, double reading = 0) const;

  // What to keep back from the search, of `seeds` seeds.
  double closing_seconds(size_t seeds) const;
  // Before so many inputs that `flag` insists on: warns if the deadline does not allow them.
  void warn_if_late(size_t inputs, const char* flag, const char* noun, Console& console) const;
  // Before `inputs` more that are not the search's. It says nothing of a wait too short to matter.
  void announce(size_t inputs, size_t seeds, Console& console) const;

 private:
  const RunModels* models_;
  JobRequest request_;
  Deadline deadline_;
  Deadline set_up_;
  double input_seconds_;  // with all threads at work
};

// The most that is kept back from a search, as a share of its time.
constexpr double kMostClosingShare = 0.17;

}  // namespace nnfuzz
