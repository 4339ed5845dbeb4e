#include "stats/gates.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/console.h"

namespace nnfuzz {
namespace {

using Lacks = std::vector<std::string>;

// A good ImageNet model sets a third of its seeds aside.
constexpr double kDefaultMaxLost = 0.4;
// A limit of zero cannot be proved. With no disagreement in this many, the rate is under 1%.
constexpr uint64_t kSampleForZero = 300;

void check_lost(const Evidence& evidence, double limit, Lacks& lacks) {
  const SeedCounts& seeds = evidence.seeds;
  const uint64_t unreadable = evidence.unreadable;
  const uint64_t aside = seeds.given - seeds.used;
  const double share = ratio(unreadable + aside, unreadable + seeds.given);
  if (share <= limit + 1e-12) return;
  lacks.push_back(fmt::format(
      "{} of the {} were lost ({} unreadable, {} that the {} gets wrong already), "
      "over the {:g}% "
      "that --max-lost allows; mend the files or the set-up, or raise it",
      percent(share), counted(unreadable + seeds.given, "image"), with_commas(unreadable),
      with_commas(aside), evidence.by_baseline ? "baseline" : "model", 100 * limit));
}

// A search proves nothing by the seeds that it did not get to.
void check_search(const Evidence& evidence, Lacks& lacks) {
  constexpr uint64_t kRunsPerSeed = 40;  // enough for any mix of guides
  uint64_t inputs = 0;
  for (const Job& job : evidence.jobs) inputs += job.progress.inputs;
  const auto short_of_runs = [](const Job& job) {
    return !is_cut_short(job.progress.stop) && job.progress.inputs < job.request.budget.runs.value_or(0);
  };
  if (const auto job = std::ranges::find_if(evidence.jobs, short_of_runs);
      job != evidence.jobs.end()) {
    lacks.push_back(fmt::format("the search stopped at {} of its {}; {}", with_commas(job->progress.inputs),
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
void check_sample(const Estimate& rate, double limit, Lacks& lacks) {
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

std::optional<double> limit_of(const std::vector<Job>& jobs, const Gates& given,
                               std::optional<double> Gates::* gate) {
  std::optional<double> limit;
  for (const Job& job : jobs) {
    if (job.request.gates.*gate) limit = std::min(limit.value_or(1), *(job.request.gates.*gate));
  }
  return given.*gate ? given.*gate : limit;
}

Lacks run_lacks(const Evidence& evidence, const Gates& given, double max_lost) {
  // A shard may be judged by its own gates, but it does not speak for the whole run.
  const bool whole = (!evidence.merged && !given.any()) || evidence.missing_shards.empty();
  Lacks lacks;
  if (!whole) {
    lacks.push_back(fmt::format("shard {} is missing; run it with --shard, and merge again",
                                fmt::join(evidence.missing_shards, ", ")));
  }
  if (!evidence.early && std::ranges::any_of(evidence.jobs, [](const Job& job) { return is_cut_short(job.progress.stop); })) {
    lacks.emplace_back("the run did not finish; continue it with `nnfuzz resume`");
  }
  check_lost(evidence, max_lost, lacks);
  if (evidence.non_finite_seeds > 0) {
    lacks.push_back(
        fmt::format("the model's scores are NaN or infinite on {} as they are; check the model and "
                    "--preprocess",
                    counted(evidence.non_finite_seeds, "image")));
  }
  const Job& job = evidence.jobs[0];
  if (job.flat_images) {
    lacks.emplace_back("the images are each all one colour; give real ones");
  } else if (evidence.one_answer) {
    lacks.push_back(
        "the model gives nearly every image the same answer; " +
        (job.advice.empty() ? "check --preprocess, or give images with labels" : job.advice));
  }
  return lacks;
}

std::vector<GateResult> apply_gates(const Evidence& evidence, const Gates& gates) {
  const auto or_strictest = [&](std::optional<double> Gates::* gate) {
    return limit_of(evidence.jobs, gates, gate);
  };
  const Lacks shared =
      run_lacks(evidence, gates, or_strictest(&Gates::max_lost).value_or(kDefaultMaxLost));
  std::vector<GateResult> results;
  if (const auto limit = or_strictest(&Gates::max_broken)) {
    results.push_back({"max-broken", "", binomial(evidence.seeds.broken, evidence.seeds.used),
                       "seed", *limit, shared});
    check_search(evidence, results.back().missing);
  }
  if (const auto limit = or_strictest(&Gates::max_disagreement)) {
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

bool is_one_answer(const std::vector<int32_t>& answers) {
  std::map<int32_t, uint64_t> counts;
  for (const int32_t answer : answers) ++counts[answer];
  return is_one_answer(counts);
}

bool is_one_answer(const std::map<int32_t, uint64_t>& counts) {
  uint64_t most = 0;
  uint64_t all = 0;
  for (const auto [answer, count] : counts) {
    most = std::max(most, count);
    all += count;
  }
  return all >= 5 && 10 * most >= 9 * all;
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
