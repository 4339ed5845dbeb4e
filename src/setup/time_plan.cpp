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

TimePlan::TimePlan(const RunModels& models, const JobRequest& request, const Stopwatch& clock,
                   WorkerPool& pool)
    : models_(&models),
      budget_(request.budget),
      elastic_(request.budget.seconds && !request.gates.any() && request.shards == 1),
      clock_(&clock),
      input_seconds_(time_an_input(models, pool)) {}

double TimePlan::seconds_left() const {
  return std::max(budget_.seconds.value_or(INFINITY) - clock_->seconds(), 0.0);
}

std::optional<size_t> TimePlan::affordable(double share) const {
  // Below this nothing is worth cutting, and a busy machine would cut at random.
  constexpr double kLeastSeconds = 0.5;
  if (!elastic_) return std::nullopt;
  const double count = std::max(seconds_left(), kLeastSeconds) * share / input_seconds_;
  // Rounded, so that like commands mostly take the same images, and can be merged.
  return std::bit_floor(static_cast<size_t>(std::clamp(count * 1.25, 4.0, 1e12)));
}

double TimePlan::closing_seconds(size_t seeds) const {
  constexpr double kMostShare = 0.17;
  constexpr double kReportShare = 0.01;
  // Blame loads each model three times more, and takes about as long as the start did.
  const double blame = models_->others.empty() ? 0 : clock_->seconds() * 0.3;
  const double whole = std::min(
      seconds_left(), static_cast<double>(budget_.runs.value_or(UINT64_MAX)) * input_seconds_);
  const size_t shrunk = std::min(seeds, models_->main.budgets().minimized);
  const double shrinking = static_cast<double>(shrunk * kTriesToMinimize) * input_seconds_;
  return std::min(shrinking + kReportShare * whole + blame, kMostShare * whole);
}

void TimePlan::announce(size_t inputs, size_t seeds, Console& console) const {
  constexpr double kWorthSaying = 5;
  const double all =
      static_cast<double>(inputs) + static_cast<double>(budget_.runs.value_or(UINT64_MAX));
  const double seconds = std::min(seconds_left(), all * input_seconds_ + closing_seconds(seeds));
  if (seconds < kWorthSaying) return;
  console.note(fmt::format(
      "This will take about {}, at {} inputs a second",
      seconds < 120 ? fmt::format("{:.0f} s", seconds) : fmt::format("{:.0f} min", seconds / 60),
      input_seconds_ > 0.1 ? fmt::format("{:.1f}", 1 / input_seconds_)
                           : with_commas(static_cast<size_t>(1 / input_seconds_))));
}

}  // namespace nnfuzz
