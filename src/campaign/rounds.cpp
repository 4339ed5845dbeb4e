#include "campaign/rounds.h"

#include <algorithm>

#include "base/interrupt.h"

namespace nnfuzz {
namespace {

// A large model's coverage map is slow to write, so its saves are spaced to take a set share.
constexpr double kSavingShare = 0.01;
constexpr double kLeastSaveGap = 1;  // seconds
constexpr double kMostSaveGap = 5;
// For each input. A run that makes almost nothing valid would never spend a budget of inputs.
constexpr uint64_t kRejectedToStop = 50;
constexpr double kHistoryGrowth = 1.1;

// The next round is taken to last as long as the `last_round` did.
std::optional<Stop> reason_to_stop(const Rounds& rounds, const Job& job, double last_round = 0) {
  if (const auto own = rounds.finished(job)) return own;
  if (job.request.budget.runs && job.progress.inputs >= *job.request.budget.runs)
    return Stop::kRuns;
  if (job.request.budget.seconds && job.progress.rounds > 0 &&
      job.progress.seconds + last_round / 2 >= seconds_to_search(rounds, job))
    return Stop::kTime;
  if (job.progress.rejected >= kRejectedToStop * (job.progress.inputs + 10)) return Stop::kRejected;
  if (interrupted()) return Stop::kInterrupted;
  return std::nullopt;
}

std::string status_line(const Rounds& rounds, const Job& job) {
  const Budget& budget = job.request.budget;
  const auto inputs = static_cast<double>(job.progress.inputs);
  const double done = std::clamp(
      std::max({budget.runs ? inputs / static_cast<double>(*budget.runs) : 0,
                budget.seconds
                    ? job.progress.seconds / std::max(seconds_to_search(rounds, job), 1e-3)
                    : 0,
                rounds.progress(job)}),
      1e-9, 1.0);
  return fmt::format(
      "{:>4} {:.0f}s of {:.0f}s  {} ({}/s)  {}", percent(done, 0), job.progress.seconds,
      job.progress.seconds / done, counted(job.progress.inputs, "input"),
      with_commas(static_cast<size_t>(inputs / job.progress.seconds)), rounds.status(job));
}

}  // namespace

double seconds_to_search(const Rounds& rounds, const Job& job) {
  return *job.request.budget.seconds - job.progress.opening_seconds - rounds.closing_seconds(job);
}

Job run_rounds(Rounds& rounds, Job job, RunStore& store, WorkerPool& pool, Console& console,
               uint64_t pause_at) {
  const auto write = [&] {
    rounds.save(store);
    store.put_jobs({job});
  };
  // While another program holds the file, the results wait in memory.
  const auto save = [&] {
    if (store.try_writing(write)) rounds.saved();
  };
  job.progress.stop = Stop::kUnfinished;
  job.progress.threads = pool.size();
  if (job.progress.history.empty()) job.progress.history.push_back(rounds.snapshot(job));
  save();

  const WorkerPool::Task evaluate = [&](int worker, size_t chunk) {
    rounds.evaluate(worker, chunk);
  };
  const Stopwatch clock;
  const double earlier_seconds = job.progress.seconds;
  double parallel_seconds = earlier_seconds - job.progress.serial_seconds;
  const auto tick = [&] {
    job.progress.seconds = earlier_seconds + clock.seconds();
    job.progress.serial_seconds = job.progress.seconds - parallel_seconds;
  };
  Stopwatch since_save;
  double save_gap = kLeastSaveGap;
  std::optional<Stop> reason = reason_to_stop(rounds, job);
  if (!reason) {
    while (!reason) {
      if (since_save.seconds() >= save_gap) {
        const Stopwatch saving;
        save();
        save_gap = std::clamp(saving.seconds() / kSavingShare, kLeastSaveGap, kMostSaveGap);
        since_save = {};
      }
      const size_t chunks = rounds.plan(job);
      const Stopwatch parallel;
      pool.run(chunks, evaluate);
      parallel_seconds += parallel.seconds();
      rounds.commit(job);
      ++job.progress.rounds;
      tick();
      const auto last = static_cast<double>(job.progress.history.back().inputs);
      if (static_cast<double>(job.progress.inputs) >= last * kHistoryGrowth) {
        job.progress.history.push_back(rounds.snapshot(job));
      }
      if (console.status_due()) console.status(status_line(rounds, job));
      reason = reason_to_stop(rounds, job, parallel.seconds());
      if (!reason && rounds.is_settled(job)) reason = Stop::kSettled;
      if (!reason && job.progress.inputs >= pause_at) reason = Stop::kUnfinished;
    }
    save();
    tick();  // storing is part of the search
    if (job.progress.history.back().inputs != job.progress.inputs)
      job.progress.history.push_back(rounds.snapshot(job));
  }
  job.progress.stop = *reason;
  store.writing(console, write);
  rounds.saved();
  return job;
}

}  // namespace nnfuzz
