#include "setup/time_plan.h"

#include <algorithm>
#include <bit>
#include "oracle/examiner.h"
#include "runtime/trial.h"

namespace nnfuzz {
namespace {

double time_an_input(const RunModels& models, WorkerPool& pool) {
  const size_t batch = models.main.good_batch();
  const Images noise = trial_images(models.main.shape(), 255);
  std::vector<double> seconds(pool.size());
  pool.run(seconds.size(), [&](int /*worker*/, size_t i) {
    Examiner examiner(models, batch);
    // The first run allocates.
    for (int turn = 0; turn < 2; ++turn) {
      const Stopwatch watch;
      examiner.run(noise.span().slice(1, 1));
      seconds[i] = watch.seconds();
    }
  });
  const Signature& signature = models.main.signature();
  const size_t at_once = signature.batch_dependent    ? 1
                         : signature.forced_batch > 0 ? signature.forced_batch
                                                      : batch;
  return std::ranges::min(seconds) / static_cast<double>(at_once * seconds.size());
}

}  // namespace

TimePlan::TimePlan(const RunModels& models, const RunPlan& plan, WorkerPool& pool)
    : models_(&models),
      request_(plan.job.request),
      deadline_(plan.deadline),
      set_up_(plan.set_up),
      input_seconds_(time_an_input(models, pool)) {}

Deadline TimePlan::stage(double share) const {
  constexpr double kShareWithGate = 0.8;
  // Below this nothing is worth cutting, and a busy machine would cut at random.
  constexpr double kLeastSeconds = 0.5;
  return Deadline(std::max(set_up_.left(), kLeastSeconds) *
                  (request_.gates.any() ? kShareWithGate : share));
}

std::optional<size_t> TimePlan::affordable(double share, double reading) const {
  const Deadline own = stage(share);
  if (!own.is_set()) return std::nullopt;
  const auto count =
      static_cast<size_t>(std::clamp(own.whole() / (input_seconds_ + reading), 4.0, 1e12));
  // Rounded, so that like commands mostly take the same images, and can be merged.
  return request_.gates.any() ? count : std::bit_floor(count);
}

double TimePlan::closing_seconds(size_t seeds) const {
  constexpr double kReportShare = 0.01;
  // Blame loads each model three times more, and takes about as long as the start did.
  const double blame = models_->others.empty() ? 0 : deadline_.spent() * 0.3;
  const double whole =
      std::min(deadline_.left(),
               static_cast<double>(request_.budget.runs.value_or(UINT64_MAX)) * input_seconds_);
  const size_t shrunk = std::min(seeds, models_->main.budgets().minimized);
  const double shrinking = static_cast<double>(shrunk * kTriesToMinimize) * input_seconds_;
  return std::min(shrinking + kReportShare * whole + blame, kMostClosingShare * whole);
}

void TimePlan::warn_if_late(size_t inputs, const char* flag, const char* noun,
                            Console& console) const {
  const double seconds = static_cast<double>(inputs) * input_seconds_;
  if (seconds < std::max(deadline_.left(), 1.0)) return;
  console.warn(fmt::format(
      "{} keeps all {}, and running them takes about {:.0f} s, so the command will overrun its "
      "time; give a smaller {}, or a larger --time",
      request_.shards > 1 ? "--shard" : flag, counted(inputs, noun), seconds, flag));
}

void TimePlan::announce(size_t inputs, size_t seeds, Console& console) const {
  constexpr double kWorthSaying = 5;
  const double all =
      static_cast<double>(inputs) + static_cast<double>(request_.budget.runs.value_or(UINT64_MAX));
  const double seconds = std::min(deadline_.left(), all * input_seconds_ + closing_seconds(seeds));
  if (seconds < kWorthSaying) return;
  console.note(fmt::format(
      "This will take about {}, at {} inputs a second",
      seconds < 120 ? fmt::format("{:.0f} s", seconds) : fmt::format("{:.0f} min", seconds / 60),
      input_seconds_ > 0.1 ? fmt::format("{:.1f}", 1 / input_seconds_)
                           : with_commas(static_cast<size_t>(1 / input_seconds_))));
}

}  // namespace nnfuzz
