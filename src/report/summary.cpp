#include "report/summary.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "base/random.h"
#include "coverage/space.h"
#include "report/sweep_summary.h"
#include "store/tries.h"

namespace nnfuzz {
namespace {

void count_findings(const RunStore& store, Summary& summary) {
  std::set<int64_t> broken;
  std::set<int64_t> broken_and_kept;
  std::set<std::tuple<int64_t, FindingKind, int32_t, int32_t>> buckets;
  Rate kept;
  summary.count_kinds_from_zero();
  // The digest is a sum, so that the order of rows does not matter.
  store.each_finding([&](const Finding& finding) {
    const int32_t predicted = finding.opinions.main().label;
    ++summary.findings;
    ++summary.kinds[finding.kind];
    summary.digest +=
        split_key(finding.hash, finding.seed, finding.kind, finding.expected, predicted);
    if (finding.opinions.scene) {
      buckets.emplace(finding.seed, FindingKind{}, finding.expected, finding.object);
    } else {
      buckets.emplace(finding.seed, finding.kind, finding.expected, predicted);
    }
    kept.add(finding.seed == kNoSeed ? summary.findings : finding.seed,
             finding.referee == Referee::kKeeps);
    for (Differential& other : summary.against) other.count(finding);
    if (finding.seed == kNoSeed) return;
    broken.insert(finding.seed);
    if (finding.referee == Referee::kKeeps) broken_and_kept.insert(finding.seed);
  });
  store.each_entry([&](const CorpusEntry& entry) {
    ++summary.corpus;
    summary.digest += split_key(entry.hash, entry.seed);
  });
  summary.seeds.tried = summary.seeds.broken = broken.size();
  for (const auto [row, tries] : seed_tries(store)) {
    summary.seeds.tried += tries >= kFairTries && !broken.contains(row) ? 1 : 0;
  }
  summary.buckets = buckets.size();
  if (store.settings().referee)
    summary.referee = {kept.events(), kept.estimate(), broken_and_kept.size()};
}

std::vector<CoverageGain> coverage_gains(const RunStore& store) {
  const FeatureSpace space = feature_space(store.settings().search);
  const CoverageMap initial(space.size(), store.get(stored::kInitialCoverage));
  const CoverageMap last(space.size(), store.get(stored::kCoverage));
  std::vector<CoverageGain> gains;
  for (const std::string& name : store.settings().search.criteria) {
    const Criterion criterion = criterion_named(name);
    gains.push_back({name, space.covered(initial, criterion), space.covered(last, criterion)});
  }
  return gains;
}

Estimate failure_rate(const std::vector<Seed>& seeds, const std::vector<Observation>& sample) {
  auto labels = labels_by_row(seeds);
  Rate failures;
  for (const Observation& seen : sample) {
    if (seen.transform != nullptr) continue;
    failures.add(seen.seed, seen.opinions.main().label != labels[seen.seed]);
  }
  return failures.estimate();
}

std::vector<std::string> missing_shards(const std::vector<Job>& jobs) {
  std::set<std::pair<int, int>> present;
  for (const Job& job : jobs) present.emplace(job.request.shards, job.request.shard);
  std::vector<std::string> missing;
  const int shards = present.begin()->first;
  for (int shard = 1; shard <= shards && missing.size() < 100; ++shard) {
    if (!present.contains({shards, shard})) missing.push_back(fmt::format("{}/{}", shard, shards));
  }
  return missing;
}

void add_jobs(const std::vector<Job>& jobs, Summary& summary) {
  for (const Job& job : jobs) {
    summary.inputs += job.progress.inputs;
    summary.rejected += job.progress.rejected;
    summary.seconds += job.progress.seconds;
    summary.serial_seconds += job.progress.serial_seconds;
  }
  summary.stopped = std::ranges::min(jobs, {}, [](const Job& job) { return job.progress.stop; }).progress.stop;
  summary.missing_shards = missing_shards(jobs);
  summary.advice = jobs[0].advice;
  summary.seeds_left_out = jobs[0].seeds_left_out;
  summary.runtimes = jobs[0].runtimes;
  summary.cautions = jobs[0].cautions;
  // Each shard of a search reads all the files, and each of a sweep only its own.
  std::map<int, uint64_t> skipped;
  for (const Job& job : jobs) {
    uint64_t& most = skipped[summary.settings.kind->swept ? job.request.shard : 0];
    most = std::max(most, job.skipped_images);
  }
  for (const auto [shard, count] : skipped) summary.skipped_images += count;
  summary.profile_source = jobs[0].profile_source;
}

Evidence search_evidence(const RunStore& store, Summary& summary, const std::vector<Seed>& seeds) {
  std::vector<int32_t> answers;
  answers.reserve(seeds.size());
  for (const Seed& seed : seeds) answers.push_back(seed.opinions.main().label);
  summary.one_answer =
      summary.settings.classifies() && !summary.settings.labelled && is_one_answer(answers);
  Evidence evidence = evidence_of(store, summary);
  evidence.non_finite_seeds = std::ranges::count(answers, kNonFiniteLabel);
  for (const Differential& other : summary.against) {
    evidence.others.push_back({summary.settings.against[other.other].file.given,
                               other.clean.all.disagreement, other.unguided.all.disagreement});
  }
  return evidence;
}

std::vector<Mildest> mildest_conditions(const RunStore& store) {
  std::map<int64_t, std::pair<double, Step>> by_seed;
  store.each_finding([&](const Finding& finding) {
    const Step* worst = worst_condition(finding.recipe);
    if (worst == nullptr) return;
    const std::pair mine(harshness(finding.recipe), *worst);
    auto& best = by_seed.emplace(finding.seed, mine).first->second;
    if (mine.first < best.first) best = mine;
  });
  std::map<int, std::vector<double>> severities;  // by id
  for (const auto& [seed, best] : by_seed) {
    for (const int id : {-1, int{best.second.transform->id}})
      severities[id].push_back(best.second.value());
  }
  std::vector<Mildest> all;
  for (auto& [id, values] : severities) {
    std::ranges::sort(values);
    all.push_back({transform_with_id(id), values.size(),
                   (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2});
  }
  std::ranges::stable_sort(all, std::greater{}, &Mildest::seeds);
  return all;
}

void measure_search(const RunStore& store, const Gates& gates, Summary& summary) {
  const RunSettings& settings = store.settings();
  const std::vector<Seed> seeds = store.seeds(false);
  const std::vector<Observation> sample = store.observations();
  summary.seeds = {seeds.size(), static_cast<uint64_t>(std::ranges::count_if(seeds, &Seed::used))};
  summary.coverage = coverage_gains(store);
  summary.headroom = store.headroom();
  summary.overflow = store.get(stored::kOverflow);

  const std::vector<Blame> blame = store.blame();
  for (size_t i = 0; i < settings.against.size(); ++i) {
    Differential& other = summary.against.emplace_back(i);
    other.measure(seeds, sample);
    other.blame =
        i < blame.size() ? blame[i] : Blame{.note = "the run has not come to it; resume it"};
  }
  count_findings(store, summary);
  if (!settings.classifies()) summary.objects = count_objects(store, seeds);
  if (!settings.kind->seeded) {
    summary.error_rate = binomial(summary.findings, summary.inputs);
  } else if (summary.against.empty()) {
    summary.unguided = failure_rate(seeds, sample);
  }
  if (settings.mutation.is_real()) summary.mildest = mildest_conditions(store);
  summary.gates = apply_gates(search_evidence(store, summary, seeds), gates);
}

Summary build_summary(const RunStore& store, const Gates& gates, double risk) {
  Summary summary{store.folder().path().string(), store.settings()};
  store.reading([&] {
    add_jobs(store.jobs(), summary);
    if (store.settings().kind->swept) return measure_sweep(store, gates, risk, summary);
    measure_search(store, gates, summary);
  });
  return summary;
}

}  // namespace

void Summary::count_kinds_from_zero() {
  for (const auto& [kind, name] : kFindingKinds) {
    if (!settings.classifies() || kind < FindingKind::kMissed) kinds[kind] = 0;
  }
}

std::vector<std::string> Summary::guides() const {
  std::vector<std::string> names = settings.search.guides;
  if (settings.search.climbs()) names.emplace_back("margin");
  if (settings.search.has(kGeneratorSearch)) names.emplace_back("nc");
  if (names.empty()) names.emplace_back("none");
  return names;
}

Summary summarize(const RunStore& store, const Gates& gates) {
  return build_summary(store, gates, kFinalRisk);
}

bool is_settled(const RunStore& store) {
  const Check check = build_summary(store, {}, kEarlyRisk).check.value();
  return check.settled();
}

Evidence evidence_of(const RunStore& store, const Summary& summary) {
  const RunKind& kind = *summary.settings.kind;
  const std::vector<Job> jobs = store.jobs();
  const double present = kind.swept ? 1 : 1 - ratio(summary.missing_shards.size(), jobs[0].request.shards);
  return {.jobs = jobs,
          .merged = !store.get(stored::kMerged).empty(),
          .unreadable = static_cast<uint64_t>(std::llround(present * summary.skipped_images)),
          .by_baseline = kind.failure == Failure::kRegression,
          .missing_shards = summary.missing_shards,
          .seeds = summary.seeds,
          .one_answer = summary.one_answer};
}

}  // namespace nnfuzz
