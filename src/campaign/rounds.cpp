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

// Fits the rounds into the time that a deadline leaves them.
class RoundTimer {
 public:
  RoundTimer(const Rounds& rounds, const Job& job, const RoundLimits& limits)
      : rounds_(&rounds),
        job_(&job),
        deadline_(limits.deadline),
        closing_per_input_(limits.closing_per_input),
        recent_(job.progress.inputs == 0 ? job.progress.input_seconds : 0) {}

  double closing() const {
    return rounds_->closing_seconds(*job_) +
           closing_per_input_ * static_cast<double>(job_->progress.inputs);
  }
  double left() const { return deadline_.left() - closing(); }
  // The next round is taken to last as long as the last did, if that was short.
  bool is_up() const {
    return job_->progress.rounds > 0 && left() <= std::min(last_round_, short_round()) / 2;
  }
  // A round takes at most half of what is left, since a machine's speed changes.
  size_t most_inputs() const {
    const Progress& so_far = job_->progress;
    const double each = std::max({recent_, ratio(so_far.seconds, so_far.inputs), 1e-9});
    return static_cast<size_t>(std::min(std::max(left() / 2, short_round()) / each, 1e12));
  }
  void note_round(double seconds, uint64_t inputs) {
    last_round_ = seconds;
    if (inputs > 0) recent_ = seconds / static_cast<double>(inputs);
  }

 private:
  // A round this short is never cut, so that a quick model's timed run is the start of a longer
  // one.
  double short_round() const { return std::max(0.04 * deadline_.whole(), 0.5); }

  const Rounds* rounds_;
  const Job* job_;
  Deadline deadline_;
  double closing_per_input_;
  double recent_;  // seconds an input
  double last_round_ = 0;
};

std::optional<Stop> reason_to_stop(const Rounds& rounds, const Job& job, const RoundTimer& timer) {
  if (const auto own = rounds.finished(job)) return own;
  if (job.request.budget.runs && job.progress.inputs >= *job.request.budget.runs)
    return Stop::kRuns;
  if (timer.is_up()) return Stop::kTime;
  if (job.progress.rejected >= kRejectedToStop * (job.progress.inputs + 10)) return Stop::kRejected;
  if (interrupted()) return Stop::kInterrupted;
  return std::nullopt;
}

std::string status_line(const Rounds& rounds, const Job& job, const RoundTimer& timer) {
  const Budget& budget = job.request.budget;
  const auto inputs = static_cast<double>(job.progress.inputs);
  const double done = std::clamp(
      std::max({budget.runs ? inputs / static_cast<double>(*budget.runs) : 0,
                job.progress.seconds / (job.progress.seconds + std::max(timer.left(), 1e-3)),
                rounds.progress(job)}),
      1e-9, 1.0);
  return fmt::format(
      "{:>4} {:.0f}s of {:.0f}s  {} ({}/s)  {}", percent(done, 0), job.progress.seconds,
      job.progress.seconds / done, counted(job.progress.inputs, "input"),
      with_commas(static_cast<size_t>(inputs / job.progress.seconds)), rounds.status(job));
}

}  // namespace

Job run_rounds(Rounds& rounds, Job job, RunStore& store, WorkerPool& pool, Console& console,
               const RoundLimits& limits) {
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
  RoundTimer timer(rounds, job, limits);
  const size_t busy = store.settings().chunk * pool.size();
  std::optional<Stop> reason = reason_to_stop(rounds, job, timer);
  if (!reason) {
    while (!reason) {
      if (since_save.seconds() >= save_gap || rounds.is_full()) {
        const Stopwatch saving;
        save();
        save_gap = std::clamp(saving.seconds() / kSavingShare, kLeastSaveGap, kMostSaveGap);
        since_save = {};
      }
      const Stopwatch round;
      const uint64_t before = job.progress.inputs;
      const size_t chunks = rounds.plan(job, std::max(timer.most_inputs() / busy, 1UL) * busy);
      const Stopwatch parallel;
      pool.run(chunks, evaluate);
      parallel_seconds += parallel.seconds();
      rounds.commit(job);
      ++job.progress.rounds;
      timer.note_round(round.seconds(), job.progress.inputs - before);
      tick();
      const auto last = static_cast<double>(job.progress.history.back().inputs);
      if (static_cast<double>(job.progress.inputs) >= last * kHistoryGrowth) {
        job.progress.history.push_back(rounds.snapshot(job));
      }
      if (console.status_due()) console.status(status_line(rounds, job, timer));
      reason = reason_to_stop(rounds, job, timer);
      // A look at the verdict takes about as long as the summary will.
      if (!reason && timer.left() > timer.closing() && rounds.is_settled(job))
        reason = Stop::kSettled;
      if (!reason && job.progress.inputs >= limits.pause_at) reason = Stop::kUnfinished;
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

Job run_rounds_to_end(Rounds& rounds, Job job, RunStore& store, WorkerPool& pool, Console& console,
                      RoundLimits limits, const std::function<double()>& rehearse) {
  if (!limits.deadline.is_set()) limits.pause_at = UINT64_MAX;
  while (true) {
    job = run_rounds(rounds, std::move(job), store, pool, console, limits);
    if (job.progress.stop != Stop::kUnfinished) return job;
    const auto inputs = static_cast<double>(std::max<uint64_t>(job.progress.inputs, 1));
    limits.pause_at = 4 * job.progress.inputs;
    // Near the end, the last measure has to do.
    if (limits.deadline.left() < 3 * limits.closing_per_input * inputs) continue;
    const Stopwatch clock;
    limits.closing_per_input = rehearse() / inputs;
    job.progress.opening_seconds += clock.seconds();
  }
}

}  // namespace nnfuzz
