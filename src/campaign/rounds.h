// The round loop. A round is planned on one thread from frozen state, evaluated in fixed chunks on
// many, and committed in slot order. So one random seed gives one result, on any number of threads.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/console.h"
#include "base/deadline.h"
#include "base/pool.h"
#include "model/model.h"
#include "record/settings.h"
#include "store/run_store.h"

namespace nnfuzz {

// The work of one kind of run.
class Rounds {
 public:
  virtual ~Rounds() = default;

  // Of no more than `most` inputs, which is what the time allows. Returns the number of chunks.
  virtual size_t plan(const Job& job, size_t most) = 0;
  // From several threads at once.
  virtual void evaluate(int worker, size_t chunk) = 0;
  // Adds the round's inputs to the job's.
  virtual void commit(Job& job) = 0;

  // A reason of its own to stop, beside the job's budget of inputs and time.
  virtual std::optional<Stop> finished(const Job& job) const = 0;
  // After a round that leaves some of the budget: whether more could not change the verdict.
  virtual bool is_settled(const Job& /*job*/) const { return false; }
  // Kept back from a budget of time, for what follows the rounds.
  virtual double closing_seconds(const Job& job) const { return job.progress.closing_seconds; }
  // The share of its own work that is done, if that has an end.
  virtual double progress(const Job& /*job*/) const { return 0; }
  virtual HistoryPoint snapshot(const Job& job) const = 0;
  // What the live line says after the inputs and the speed.
  virtual std::string status(const Job& job) const = 0;

  // Writes what is not stored yet, inside a transaction; and then hears that this was committed.
  virtual void save(RunStore& store) const = 0;
  virtual void saved() = 0;
  // Whether so much waits in memory that it is to be saved now, whatever the time.
  virtual bool is_full() const { return false; }
};

struct RoundLimits {
  Deadline deadline;  // of the command; the rounds leave it their closing_seconds
  // The job is returned unfinished after the round that brings it to so many inputs.
  uint64_t pause_at = UINT64_MAX;
  double closing_per_input = 0;  // seconds to keep back for each, beside the rounds' own
};

// Until the job has had its inputs, the deadline or Ctrl-C, saving every few seconds and at the
// end.
Job run_rounds(Rounds& rounds, Job job, RunStore& store, WorkerPool& pool, Console& console,
               const RoundLimits& limits = {});

// As run_rounds, but it never returns the job unfinished. A quick model's summary can take longer
// than its inputs did. So under a deadline this calls `rehearse` at `pause_at` inputs, and whenever
// they have grown fourfold. That does some of the closing work, and returns the seconds that all of
// it would take.
Job run_rounds_to_end(Rounds& rounds, Job job, RunStore& store, WorkerPool& pool, Console& console,
                      RoundLimits limits, const std::function<double()>& rehearse);

// Sets the chunk and the round limit by the model's cost, and never by the threads or a clock.
void set_pace(const Model& model, RunSettings& settings);

// Rounds start small, so that early feedback is quick and a small budget is met closely; their
// sizes are such that a round budget is met exactly.
size_t round_size(const RunSettings& settings, uint64_t inputs_so_far);

}  // namespace nnfuzz
