#include "report/sweep_summary.h"

#include <algorithm>

#include "base/random.h"
#include "stats/graded_sweep.h"

namespace nnfuzz {
namespace {

constexpr double kDefaultTolerance = 0.01;
// Higher than a search's, since a check sets no image aside: only a baseline that gets most images
// wrong is taken for one that is set up wrongly.
constexpr double kDefaultMaxLost = 0.5;

void count_swept_findings(const RunStore& store, Summary& summary) {
  summary.count_kinds_from_zero();
  store.each_finding([&](const Finding& finding) {
    ++summary.findings;
    ++summary.kinds[finding.kind];
    summary.digest += split_key(finding.hash, finding.seed, finding.kind, finding.expected,
                                finding.opinions.main().label);
  });
  std::tie(summary.buckets, summary.seeds.broken) = store.bucket_and_seed_counts();
}

void complete_check(Check check, const Evidence& evidence, const Gates& gates, Summary& summary) {
  check.missing = run_lacks(
      evidence, gates, limit_of(evidence.jobs, gates, &Gates::max_lost).value_or(kDefaultMaxLost));
  if (check.by_condition.size() < summary.settings.sweep.conditions.size()) {
    check.missing.emplace_back("some conditions have had no image; raise --runs or --time");
  }
  const uint64_t classes = std::ranges::max(evidence.jobs, {}, &Job::classes).classes;
  if (summary.settings.classifies() && check.by_class.size() < classes &&
      summary.stopped != Stop::kDone && summary.settings.sweep.weights == WeightRelation::kNone) {
    check.missing.push_back(
        fmt::format("only {} of the data's {} have had an image; raise --runs or --time",
                    with_commas(check.by_class.size()), counted(classes, "class")));
  }
  if (passes(check.outcome) && !check.missing.empty()) check.outcome = Outcome::kInconclusive;
  summary.check = std::move(check);
}

}  // namespace

void measure_sweep(const RunStore& store, const Gates& gates, double risk, Summary& summary) {
  const RunSettings& settings = store.settings();
  const bool check = settings.kind == &kCheckRun;
  const size_t cells = settings.sweep.conditions.size() * settings.sweep.severities.size();
  std::vector<SweepTally> tallies;
  for (size_t model = 0; model <= settings.against.size(); ++model)
    tallies.emplace_back(settings, model);
  Changes changes;
  GradedSweep graded(settings);
  std::map<int32_t, uint64_t> answers;
  uint64_t non_finite = 0;
  store.each_image([&](const Seed& image, std::span<const Observation> inputs) {
    if (settings.classifies()) {
      for (SweepTally& tally : tallies) tally.add(image, inputs);
      if (check) changes.add(image, inputs, cells);
    } else {
      graded.add(image, inputs);
    }
    ++answers[image.opinions.all[check ? 1 : 0].label];
    non_finite +=
        std::ranges::count(image.opinions.each(), kNonFiniteLabel, &Opinion::label) > 0 ? 1 : 0;
    ++summary.seeds.given;
    summary.seeds.used += image.used ? 1 : 0;
    for (const Observation& input : inputs)
      summary.digest += split_key(input.key, input.opinions.main().label);
  });
  summary.seeds.tried = summary.seeds.used;
  if (!settings.classifies()) graded.score();
  for (size_t model = 0; model < tallies.size(); ++model)
    summary.swept.push_back(settings.classifies() ? tallies[model].result() : graded.rates(model));
  count_swept_findings(store, summary);
  summary.one_answer = settings.classifies() && !settings.labelled && is_one_answer(answers);
  if (!check) return;
  Evidence evidence = evidence_of(store, summary);
  evidence.non_finite_seeds = non_finite;
  for (Job& job : evidence.jobs) job.flat_images = job.flat_images && is_one_answer(answers);
  evidence.early = risk < kFinalRisk;
  const double tolerance =
      limit_of(evidence.jobs, gates, &Gates::tolerance).value_or(kDefaultTolerance);
  complete_check(settings.classifies()
                     ? judge_changes(changes, tolerance, settings.sweep.weights, risk)
                     : graded.check(tolerance, risk),
                 evidence, gates, summary);
}

}  // namespace nnfuzz
