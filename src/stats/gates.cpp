#include "stats/gates.h"

#include <algorithm>

namespace nnfuzz {

std::vector<GateResult> apply_gates(const Evidence& evidence, const Gates& gates) {
  const std::vector<Job>& jobs = evidence.jobs;
  const auto or_strictest = [&](std::optional<double> Gates::* gate) {
    std::optional<double> limit;
    for (const Job& job : jobs) {
      if (job.gates.*gate) limit = std::min(limit.value_or(1), *(job.gates.*gate));
    }
    return gates.*gate ? gates.*gate : limit;
  };
  // A shard may be judged by its own gates, but it does not speak for the whole run.
  const bool whole = (jobs.size() == 1 && !gates.any()) || evidence.missing_shards.empty();
  std::vector<GateResult> results;
  if (const auto limit = or_strictest(&Gates::max_broken)) {
    // A search that was cut short proves nothing by the seeds that it did not break.
    const bool complete = std::ranges::all_of(
        jobs, [](const Job& job) { return job.inputs >= job.budget.runs.value_or(0); });
    results.push_back(
        {"max-broken", "", ratio(evidence.broken, evidence.used), *limit, whole && complete});
  }
  if (const auto limit = or_strictest(&Gates::max_disagreement)) {
    for (const auto& [model, unguided] : evidence.others) {
      results.push_back(
          {"max-disagreement", model, unguided.value, *limit, whole && unguided.images > 0});
    }
  }
  return results;
}

}  // namespace nnfuzz
