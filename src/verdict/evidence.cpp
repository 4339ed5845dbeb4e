#include "verdict/evidence.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/console.h"

namespace nnfuzz {
namespace {

using Lacks = std::vector<std::string>;

std::vector<std::string> shards_missing_from(const std::vector<Job>& jobs) {
  std::set<std::pair<int, int>> present;
  for (const Job& job : jobs) present.emplace(job.request.shards, job.request.shard);
  std::vector<std::string> missing;
  const int shards = present.begin()->first;
  for (int shard = 1; shard <= shards && missing.size() < 100; ++shard) {
    if (!present.contains({shards, shard})) missing.push_back(fmt::format("{}/{}", shard, shards));
  }
  return missing;
}

void check_lost(const Evidence& evidence, double limit, Lacks& lacks) {
  const SeedCounts& seeds = evidence.seeds;
  const uint64_t unreadable = evidence.unreadable;
  const double share = ratio(unreadable + seeds.lost, unreadable + seeds.given);
  if (share <= limit + 1e-12) return;
  lacks.push_back(fmt::format(
      "{} of the {} were lost ({} unreadable, {} that the {} gets wrong already or that hold "
      "nothing to test), over the {:g}% that --max-lost allows; mend the files or the set-up, or "
      "raise it",
      percent(share), counted(unreadable + seeds.given, "image"), with_commas(unreadable),
      with_commas(seeds.lost), evidence.by_baseline ? "baseline" : "model", 100 * limit));
}

}  // namespace

Evidence::Evidence(const RunSettings& settings, std::vector<Job> all_jobs, bool merged,
                   const Gates& given)
    : jobs(std::move(all_jobs)),
      limits(given),
      missing_shards(shards_missing_from(jobs)),
      needs_all_shards(merged || given.any()),
      by_baseline(settings.kind->failure == Failure::kRegression),
      flat_images(jobs[0].flat_images) {
  // Each shard of a search reads all the files, and each of a sweep only its own.
  const bool swept = settings.kind->swept;
  std::map<int, uint64_t> by_shard;
  for (const Job& job : jobs) {
    uint64_t& most = by_shard[swept ? job.request.shard : 0];
    most = std::max(most, job.skipped_images);
    std::ranges::copy(job.request.gates.ignored_outputs,
                      std::back_inserter(limits.ignored_outputs));
    for (const auto gate :
         {&Gates::max_broken, &Gates::max_disagreement, &Gates::max_lost, &Gates::tolerance}) {
      if (const auto own = job.request.gates.*gate; own && !(given.*gate))
        limits.*gate = std::min((limits.*gate).value_or(1), *own);
    }
  }
  for (const auto [shard, count] : by_shard) skipped += count;
  const double present = swept ? 1 : 1 - ratio(missing_shards.size(), jobs[0].request.shards);
  unreadable = std::llround(present * static_cast<double>(skipped));
}

Lacks run_lacks(const Evidence& evidence, double usual_max_lost) {
  Lacks lacks;
  if (evidence.needs_all_shards && !evidence.missing_shards.empty()) {
    lacks.push_back(fmt::format("shard {} is missing; run it with --shard, and merge again",
                                fmt::join(evidence.missing_shards, ", ")));
  }
  if (!evidence.early && std::ranges::any_of(evidence.jobs, [](const Job& job) {
        return is_cut_short(job.progress.stop);
      })) {
    lacks.emplace_back("the run did not finish; continue it with `nnfuzz resume`");
  }
  check_lost(evidence, evidence.limits.max_lost.value_or(usual_max_lost), lacks);
  if (evidence.non_finite_seeds > 0) {
    lacks.push_back(fmt::format(
        "the {0}'s scores are NaN or infinite on {1} as they are; check the {0} and "
        "{2}-preprocess",
        evidence.by_baseline ? "baseline" : "model", counted(evidence.non_finite_seeds, "image"),
        evidence.by_baseline ? "--baseline" : "-"));
  }
  const Job& job = evidence.jobs[0];
  if (evidence.flat_images) {
    lacks.emplace_back("the images are each all one colour; give real ones");
  } else if (evidence.one_answer) {
    lacks.push_back(
        "the model gives nearly every image the same answer; " +
        (job.advice.empty() ? "check --preprocess, or give images with labels" : job.advice));
  }
  if (std::ranges::any_of(evidence.jobs, &Job::hurried_set_up)) {
    lacks.emplace_back(
        "--time allowed too few images to settle how the models are read; start again with a "
        "larger --time, or give --decode and --classes");
  }
  for (const Job& one : evidence.jobs) {
    if (!one.doubt.empty() && std::ranges::count(lacks, one.doubt) == 0) lacks.push_back(one.doubt);
  }
  return lacks;
}

std::vector<int32_t> main_answers(const std::vector<Seed>& seeds) {
  std::vector<int32_t> answers(seeds.size());
  for (size_t i = 0; i < seeds.size(); ++i) answers[i] = seeds[i].predictions.main().code();
  return answers;
}

bool is_one_answer(const std::vector<int32_t>& answers) {
  std::map<int32_t, size_t> counts;
  size_t most = 0;
  for (const int32_t answer : answers) most = std::max(most, ++counts[answer]);
  return answers.size() >= 5 && 10 * most >= 9 * answers.size();
}

}  // namespace nnfuzz
