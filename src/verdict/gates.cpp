#include "verdict/gates.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "stats/interval.h"

namespace nnfuzz {
namespace {

// A good ImageNet model sets a third of its seeds aside.
constexpr double kDefaultMaxLost = 0.4;
// A limit of zero cannot be proved. With no disagreement in this many, the rate is under 1%.
constexpr uint64_t kSampleForZero = 300;

// A search proves nothing by the seeds that it did not get to.
void check_search(const Evidence& evidence, std::vector<std::string>& lacks) {
  constexpr uint64_t kRunsPerSeed = 40;  // enough for any mix of guides
  const uint64_t inputs = inputs_of(evidence.jobs);
  const auto short_of_runs = [](const Job& job) {
    return !is_cut_short(job.progress.stop) &&
           job.progress.inputs < job.request.budget.runs.value_or(0);
  };
  if (const auto job = std::ranges::find_if(evidence.jobs, short_of_runs);
      job != evidence.jobs.end()) {
    lacks.push_back(fmt::format("the search stopped at {} of its {}; {}",
                                with_commas(job->progress.inputs),
                                counted(*job->request.budget.runs, "input"),
                                job->progress.stop == Stop::kRejected
                                    ? "the constraint refuses its mutants, so raise --beta"
                                    : "raise --time, or leave it out"));
  }
  if (const SeedCounts& seeds = evidence.seeds; seeds.tried < seeds.used || inputs == 0) {
    const uint64_t wanted = std::max(kRunsPerSeed * seeds.used, 2 * inputs) / evidence.jobs.size();
    lacks.push_back(
        fmt::format("only {} of {} had a fair try; give --runs {}, or fewer seeds with --max-seeds",
                    with_commas(seeds.tried), counted(seeds.used, "seed"), wanted));
  }
}

// The sample must be large enough that luck does not explain a rate within the limit.
void check_sample(const Estimate& rate, double limit, std::vector<std::string>& lacks) {
  if (rate.value > limit + 1e-12) return;
  const auto events = static_cast<uint64_t>(std::llround(rate.value * rate.images));
  Clusters mutants;
  mutants.add(1, 1, events);
  mutants.add(0, 1, rate.images - events);
  const bool enough = limit == 0 ? rate.images >= kSampleForZero
                                 : rate.images > 0 && mutants.bound(1, 0.05) <= limit;
  if (enough) return;
  lacks.push_back(fmt::format("{} cannot show that the rate is within the limit; give --sample {}",
                              counted(rate.images, "unguided mutant"),
                              std::max(sample_for_limit(limit), 4 * rate.images)));
}

std::string measured_text(const GateResult& gate) {
  return fmt::format(
      "{}{}: {}", gate.gate, gate.model.empty() ? "" : " of " + gate.model,
      gate.rate.images == 0
          ? "there is no rate"
          : fmt::format("{} is {} the limit of {:g}%", rate_text(gate.rate, gate.unit),
                        gate.within_limit() ? "within" : "over", 100 * gate.limit));
}

}  // namespace

std::vector<GateResult> apply_gates(const Evidence& evidence) {
  const std::vector<std::string> shared = run_lacks(evidence, kDefaultMaxLost);
  std::vector<GateResult> results;
  if (const auto limit = evidence.limits.max_broken) {
    results.push_back({"max-broken", "", binomial(evidence.seeds.broken, evidence.seeds.used),
                       "seed", *limit, shared});
    check_search(evidence, results.back().missing);
  }
  if (const auto limit = evidence.limits.max_disagreement) {
    for (const auto& [model, clean, unguided] : evidence.others) {
      const bool by_clean = clean.value > unguided.value;
      results.push_back({"max-disagreement", model, by_clean ? clean : unguided,
                         by_clean ? "clean image" : "unguided mutant", *limit, shared});
      if (results.back().within_limit()) check_sample(unguided, *limit, results.back().missing);
    }
  }
  return results;
}

uint64_t sample_for_limit(double limit) {
  return limit > 0 ? std::llround(std::min(10 / limit, 1e7)) : kSampleForZero;
}

std::string gate_text(const GateResult& gate) {
  if (gate.complete()) return measured_text(gate);
  return fmt::format("{}, but the measurement is incomplete: {}", measured_text(gate),
                     fmt::join(gate.missing, "; also, "));
}

std::string gate_lines(const GateResult& gate) {
  std::string text =
      fmt::format("{} {}{}\n", gate.passed() ? "PASSED" : "FAILED", one_line(measured_text(gate)),
                  gate.complete() ? "" : ", but the measurement is incomplete:");
  for (const std::string& lack : gate.missing) text += fmt::format("  - {}\n", one_line(lack));
  if (gate.passed() && gate.limit > 0 && gate.rate.high > gate.limit)
    text += "  The 95% interval reaches over the limit, so another sample like this may fail.\n";
  return text;
}

Json gate_json(const GateResult& gate) {
  Json json{{"gate", gate.gate}};
  json.update(rate_json(gate.rate));
  json.update({{"limit", gate.limit},
               {"complete", gate.complete()},
               {"passed", gate.passed()},
               {"missing", gate.missing},
               {"text", gate_text(gate)}});
  if (!gate.model.empty()) json["model"] = gate.model;
  return json;
}

}  // namespace nnfuzz
