#include "report/summary.h"

#include <algorithm>
#include <set>

#include "base/random.h"
#include "report/diagnose_command.h"
#include "store/stored_coverage.h"
#include "store/tries.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

// Returns the seeds that broke. The digest is a sum, so that the order of rows does not matter.
std::set<int64_t> count_findings(const RunStore& store, Summary& summary) {
  std::set<int64_t> broken;
  std::set<int64_t> broken_and_kept;
  Rate kept;
  for (const FindingKind kind : make_task(summary.settings.model.spec)->finding_kinds())
    summary.kinds[kind] = 0;
  const auto count = [&](const Finding& finding) {
    ++summary.findings;
    ++summary.kinds[finding.kind];
    summary.digest += split_key(finding.hash, finding.seed, finding.kind, finding.expected,
                                finding.predictions.main().code());
    kept.add(finding.seed == kNoSeed ? summary.findings : finding.seed,
             finding.referee == Referee::kKeeps);
    for (Differential& other : summary.search.against) other.count(finding);
    if (finding.seed == kNoSeed) return;
    broken.insert(finding.seed);
    if (finding.referee == Referee::kKeeps) broken_and_kept.insert(finding.seed);
  };
  if (summary.search.against.empty()) {
    store.each_finding_briefly([&](int64_t /*id*/, const Finding& finding) { count(finding); });
  } else {
    store.each_finding(count);
  }
  summary.seeds.broken = broken.size();
  summary.buckets = store.bucket_count();
  if (store.settings().referee)
    summary.search.referee = {kept.events(), kept.estimate(), broken_and_kept.size()};
  return broken;
}

std::vector<CoverageGain> coverage_gains(const RunStore& store) {
  const Coverage initial = get_coverage(store, kOfSeeds);
  const Coverage last = get_coverage(store, kOfRun);
  std::vector<CoverageGain> gains;
  for (const std::string& name : store.settings().search.criteria)
    gains.push_back({name, initial.level(name), last.level(name)});
  return gains;
}

Estimate failure_rate(const std::vector<Seed>& seeds, const std::vector<Observation>& sample) {
  auto labels = labels_by_row(seeds);
  Rate failures;
  for (const Observation& seen : sample) {
    if (seen.transform != nullptr) continue;
    failures.add(seen.seed, seen.predictions.main().code() != labels[seen.seed]);
  }
  return failures.estimate();
}

void add_jobs(const Evidence& evidence, Summary& summary) {
  summary.stopped = Stop::kDone;
  for (const Job& job : evidence.jobs) {
    summary.inputs += job.progress.inputs;
    summary.rejected += job.progress.rejected;
    summary.seconds += job.progress.seconds;
    summary.serial_seconds += job.progress.serial_seconds;
    summary.stopped = std::min(summary.stopped, job.progress.stop);
  }
  summary.missing_shards = evidence.missing_shards;
  summary.skipped_images = evidence.skipped;
  const Job& first = evidence.jobs[0];
  summary.advice = first.advice;
  summary.runtimes = first.runtimes;
  for (const Job& job : evidence.jobs) {
    std::vector<std::string> cautions = job.cautions;
    for (size_t i = 0; i < std::min(job.runtimes.size(), first.runtimes.size()); ++i) {
      const RuntimeRecord& one = first.runtimes[i];
      if (job.runtimes[i].version == one.version) continue;
      cautions.push_back(fmt::format("parts of this run used {} {}, and others used {}", one.name,
                                     one.version, job.runtimes[i].version));
    }
    for (const std::string& caution : cautions) {
      if (std::ranges::count(summary.cautions, caution) == 0) summary.cautions.push_back(caution);
    }
  }
  summary.search.seeds_left_out = first.seeds_left_out;
  summary.search.profile_source = first.profile_source;
}

void add_search_evidence(const Summary& summary, const std::vector<Seed>& seeds,
                         Evidence& evidence) {
  const std::vector<int32_t> answers = main_answers(seeds);
  const auto task = make_task(summary.settings.model.spec);
  evidence.seeds = summary.seeds;
  for (const Seed& seed : seeds) evidence.seeds.lost += task->is_lost(seed) ? 1 : 0;
  evidence.one_answer =
      summary.task().parts.label && !summary.settings.labelled && is_one_answer(answers);
  evidence.non_finite_seeds = std::ranges::count(answers, code_of(Status::kNonFinite));
  for (const Differential& other : summary.search.against) {
    evidence.others.push_back({summary.settings.against[other.other].file.given,
                               other.clean.all.disagreement.estimate(),
                               other.unguided.all.disagreement.estimate()});
  }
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

void measure_search(const RunStore& store, Evidence evidence, Summary& summary) {
  const RunSettings& settings = store.settings();
  const std::vector<Seed> seeds = store.seeds(false);
  const std::vector<Observation> sample = store.observations();
  summary.seeds = {seeds.size(), static_cast<uint64_t>(std::ranges::count_if(seeds, &Seed::used))};
  summary.search.coverage = coverage_gains(store);
  summary.search.headroom = store.headroom();
  summary.search.overflow = store.get(stored::kOverflow);

  const std::vector<Blame> blame = store.blame();
  for (size_t i = 0; i < settings.against.size(); ++i) {
    Differential& other = summary.search.against.emplace_back(i);
    other.measure(seeds, sample);
    other.blame =
        i < blame.size() ? blame[i] : Blame{.note = "the run has not come to it; resume it"};
  }
  const std::set<int64_t> broken = count_findings(store, summary);
  summary.seeds.tried = broken.size();
  for (const auto [row, tries] : seed_tries(store))
    summary.seeds.tried += tries >= kFairTries && !broken.contains(row) ? 1 : 0;
  store.each_entry([&](const CorpusEntry& entry) {
    ++summary.search.corpus;
    summary.digest += split_key(entry.hash, entry.seed);
  });
  if (std::ranges::any_of(seeds, [](const Seed& seed) { return !seed.truth.targets.empty(); }))
    summary.search.objects = count_objects(store, seeds);
  if (!settings.kind->seeded) {
    summary.search.error_rate = binomial(summary.findings, summary.inputs);
  } else if (summary.search.against.empty()) {
    summary.search.unguided = failure_rate(seeds, sample);
  }
  if (settings.mutation.is_real()) summary.search.mildest = mildest_conditions(store);
  add_search_evidence(summary, seeds, evidence);
  summary.search.gates = apply_gates(evidence);
}

void measure_sweep(const RunStore& store, Evidence evidence, Summary& summary) {
  const Metrics metrics(store, [&](const Observation& input) {
    summary.digest += split_key(input.key, input.predictions.main().code());
  });
  if (store.settings().sweep.conditions.empty()) {
    store.each_seed(
        [&](const Seed& image) {
          summary.digest += split_key(image.row, image.predictions.main().code());
        },
        false);
  }
  evidence = metrics.completed(std::move(evidence));
  summary.seeds = evidence.seeds;
  count_findings(store, summary);
  summary.sweep.guessed_preprocess = evidence.jobs[0].guessed_preprocess;
  summary.sweep.copies = evidence.copies;
  summary.sweep.metric = metrics.main().info();
  for (const auto& one : metrics.each()) {
    if (!one->info().shown || (one.get() == &metrics.main() && !summary.settings.classless))
      continue;
    summary.sweep.shown.push_back({one->info(), one->value(0, kCleanImages).all.estimate(),
                                   one->value(0, kAllConditions).all.estimate()});
  }
  for (size_t model = 0; model <= summary.settings.against.size(); ++model)
    summary.sweep.models.push_back(sweep_rates(metrics, model));
  summary.sweep.labelled = evidence.labelled;
  summary.sweep.disputed = evidence.disputed;
  if (summary.settings.kind != &kCheckRun) return;
  if (summary.sweep.verdict.emplace(judge(metrics, evidence)).outcome == Outcome::kWorse)
    summary.sweep.diagnose = diagnose_command(summary.settings, evidence.jobs);
}

}  // namespace

std::vector<std::string> Summary::guides() const {
  std::vector<std::string> names = settings.search.guides;
  if (settings.search.climbs()) names.emplace_back("margin");
  if (settings.search.gradients) names.emplace_back("gradient");
  if (settings.search.has(kGeneratorSearch)) names.emplace_back("nc");
  if (names.empty()) names.emplace_back("none");
  return names;
}

Summary summarize(const RunStore& store, const Gates& gates) {
  Summary summary{store.folder().path().string(), store.settings()};
  store.reading([&] {
    const Evidence evidence(store.settings(), store.jobs(), !store.get(stored::kMerged).empty(),
                            gates);
    add_jobs(evidence, summary);
    (store.settings().kind->swept ? measure_sweep : measure_search)(store, evidence, summary);
  });
  return summary;
}

}  // namespace nnfuzz
