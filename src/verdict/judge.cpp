#include "verdict/judge.h"

#include <bit>
#include <numbers>

#include "base/console.h"
#include "verdict/not_judged.h"

namespace nnfuzz {
namespace {

constexpr double kDefaultTolerance = 0.01;
// Higher than a search's, since a check sets no image aside: only a baseline that gets most images
// wrong is taken for one that is set up wrongly.
constexpr double kMostLost = 0.5;
// The chance of a wrong verdict that the last look may take, and each look before it. Two dozen
// looks would still leave the sum under 5%.
constexpr double kFinalRisk = 0.025;
constexpr double kEarlyRisk = 0.001;
// A report needs this many inputs to show which classes and conditions are worse.
constexpr uint64_t kFewestToSettle = 1000;

// One metric's change in each part of the sweep.
struct Changes {
  explicit Changes(const Metric& metric)
      : info(metric.info()),
        overall(metric.change(kAllConditions)),
        clean(metric.change(kCleanImages).all) {
    for (const Slice slice : metric.slices()) {
      if (slice.severity != 0 && !info.over_classes) continue;
      const MetricValue figures = metric.change(slice);
      if (slice.severity == 0)
        by_condition.emplace_back(transform_with_id(slice.condition), figures.all);
      for (const auto& [label, change] : figures.by_class) {
        if (info.over_classes && change.images() >= kFewestOfAClass)
          pairs.push_back({{label, slice}, change});
      }
    }
  }

  MetricInfo info;
  MetricValue overall;
  Statistic clean;
  std::vector<std::pair<const Transform*, Statistic>> by_condition;
  std::vector<std::pair<ClassUnderCondition, Statistic>> pairs;
};

struct Rules {
  double tolerance;
  WeightRelation weights;
  double risk;
  bool favours_main = false;  // the main metric has half of the risk of a false `worse`
  double factor = 1;          // as if there were so many times as many images

  // `worse_risk` and `pass_risk` are the chances that it may take on each outcome.
  Compared compare(const Statistic& change, double worse_risk, double pass_risk) const {
    constexpr double kRounding = 1e-6;
    const uint64_t images = std::llround(static_cast<double>(change.images()) * factor);
    // Two unrelated models may differ on every input of some kind of image that the sample lacks.
    // Rounded weights only tip near-ties, one input at a time.
    const Unseen unseen = weights == WeightRelation::kNone || images < kFewestToJudge
                              ? Unseen::kAnything
                          : weights == WeightRelation::kRounded ? Unseen::kLittle
                                                                : Unseen::kNothing;
    Compared result{factor == 1 ? change.estimate(unseen) : Estimate{.images = images}};
    const double high = change.bound(1, worse_risk, unseen, factor);
    const double low = change.bound(-1, pass_risk, unseen, factor);
    if (high < -tolerance - kRounding) {
      result.outcome = Outcome::kWorse;
    } else if (low >= -tolerance - kRounding) {
      result.outcome = low > 0 ? Outcome::kBetter : Outcome::kNoWorse;
    }
    result.suspect = high < 0 && change.value() < -tolerance;
    return result;
  }
};

void add_worse_pairs(const Changes& changes, const Rules& rules, double risk,
                     MetricVerdict& verdict) {
  for (auto [pair, change] : changes.pairs) {
    const Compared compared =
        rules.compare(change, risk / static_cast<double>(changes.pairs.size()), risk);
    if (compared.outcome != Outcome::kWorse) continue;
    pair.figure = compared.change;
    verdict.worse_pairs.push_back(pair);
    for (auto& [condition, part] : verdict.by_condition)
      part.outcome = condition->id == pair.slice.condition ? Outcome::kWorse : part.outcome;
    for (auto& [label, part] : verdict.by_class)
      part.outcome = label == pair.label ? Outcome::kWorse : part.outcome;
  }
  std::ranges::stable_sort(verdict.worse_pairs, {},
                           [](const ClassUnderCondition& one) { return one.figure.high; });
  keep_distinct_pairs(verdict.worse_pairs, SIZE_MAX);
}

// A rare class has too few images to show even a large loss alone. But if one image's change has
// the variance q, then by Chernoff's bound m images lose d on average with a chance of no more than
// about (e q / d)^(m d).
bool stands_out(const Statistic& change, double variance, const Rules& rules, double risk) {
  constexpr double kMuch = 0.25;
  const double loss = -change.value();
  const double images = static_cast<double>(change.images()) * rules.factor;
  return loss > std::max(kMuch, rules.tolerance) && images >= 2 &&
         images * loss * std::log(std::numbers::e * variance / loss) < std::log(risk);
}

// `worse_risk` is this metric's part of the rules'.
MetricVerdict judge_metric(const Changes& changes, const Rules& rules, double worse_risk) {
  // For the whole, the clean images, the conditions, the classes, and perhaps their pairs.
  const double share = worse_risk / (changes.info.over_classes ? 5 : 4);
  MetricVerdict verdict{.metric = changes.info,
                        .overall = rules.compare(changes.overall.all, share, rules.risk),
                        .clean = rules.compare(changes.clean, share, rules.risk)};
  const auto compare_parts = [&](const auto& from, auto& parts) {
    const double each = share / static_cast<double>(from.size());
    for (const auto& [key, change] : from)
      parts.emplace_back(key, rules.compare(change, each, each));
  };
  compare_parts(changes.by_condition, verdict.by_condition);
  compare_parts(changes.overall.by_class, verdict.by_class);
  const Statistic& whole = changes.overall.all;
  const double variance = whole.variance() * static_cast<double>(whole.images());
  for (auto& [label, part] : verdict.by_class) {
    part.suspect |= stands_out(changes.overall.by_class.at(label), variance, rules,
                               share / static_cast<double>(verdict.by_class.size()));
  }
  add_worse_pairs(changes, rules, share, verdict);

  std::vector<Compared> all{verdict.overall, verdict.clean};
  const auto put_in_order = [&](auto& parts, const auto& key) {
    for (const auto& part : parts) all.push_back(part.second);
    std::ranges::stable_sort(parts, {}, [&](const auto& part) {
      return std::pair(part.second.outcome != Outcome::kWorse, key(part.second.change));
    });
  };
  put_in_order(verdict.by_condition, [](const Estimate& change) { return change.value; });
  put_in_order(verdict.by_class, [&](const Estimate& change) {
    return weakest_first(change, std::min(verdict.overall.change.value, 0.0));
  });
  const bool clean_holds = rules.weights != WeightRelation::kNone || passes(verdict.clean.outcome);
  if (std::ranges::count(all, Outcome::kWorse, &Compared::outcome) > 0) {
    verdict.outcome = Outcome::kWorse;
  } else if (clean_holds && std::ranges::none_of(all, &Compared::suspect) &&
             verdict.clean.change.images >= kFewestToJudge) {
    verdict.outcome = verdict.overall.outcome;
  }
  return verdict;
}

Verdict judge_all(const std::vector<Changes>& all, const Rules& rules) {
  Verdict verdict{rules.tolerance, Outcome::kBetter};
  for (const Changes& changes : all) {
    const auto count = static_cast<double>(all.size());
    const double parts = !rules.favours_main || all.size() == 1 ? count
                         : verdict.metrics.empty()              ? 2
                                                                : 2 * (count - 1);
    verdict.metrics.push_back(judge_metric(changes, rules, rules.risk / parts));
    // The main metric alone says whether a model that passes is better.
    if (const Outcome own = verdict.metrics.back().outcome;
        verdict.metrics.size() == 1 || !passes(own))
      verdict.outcome = std::min(verdict.outcome, own);
  }
  return verdict;
}

// Rounded up to two digits. Empty if a thousand times as many would not do.
std::optional<uint64_t> images_to_settle(std::vector<Changes> all, Rules rules,
                                         const Verdict& verdict, uint64_t images) {
  // Scaled up, a class of few images would look significant, so only the suspect ones stay.
  for (size_t i = 0; i < all.size(); ++i) {
    all[i].pairs.clear();
    for (const auto& [label, part] : verdict.metrics[i].by_class) {
      if (!part.suspect) all[i].overall.by_class.erase(label);
    }
  }
  for (int step = 1; step <= 38; ++step) {
    rules.factor = std::pow(1.2, step);
    if (judge_all(all, rules).outcome == Outcome::kInconclusive) continue;
    const double more = static_cast<double>(images) * (rules.factor - 1);
    const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(more)) - 1));
    return std::llround(std::ceil(more / unit) * unit);
  }
  return std::nullopt;
}

bool met_all_images(const Evidence& evidence) {
  return std::ranges::all_of(evidence.jobs, [](const Job& job) {
    return job.met_all_images || job.progress.stop == Stop::kDone;
  });
}

// Whether the rest of the sweep could still show a loss in a condition or a class.
bool may_yet_fail(const Verdict& verdict, const RunSettings& settings, const Evidence& evidence) {
  // To show a class within a tolerance of 1 point would take most of the images of most data sets.
  constexpr double kClassTolerance = 0.05;
  const bool all_met = met_all_images(evidence);
  // Without labels, it is not known which classes the other images hold.
  const uint64_t classes = settings.labelled ? evidence.jobs[0].classes : settings.classes;
  if (!all_met && verdict.main().by_class.size() < classes) return true;
  const auto is_open = [&](const auto& part) {
    const Estimate& change = part.second.change;
    const bool lower = change.value < -verdict.tolerance;
    return all_met ? lower && change.high < 0
                   : lower || change.low < -std::max(verdict.tolerance, kClassTolerance);
  };
  return std::ranges::any_of(verdict.metrics, [&](const MetricVerdict& one) {
    return std::ranges::any_of(one.by_condition,
                               [](const auto& part) { return !passes(part.second.outcome); }) ||
           (settings.sweep.weights == WeightRelation::kNone &&
            std::ranges::any_of(one.by_class, is_open));
  });
}

std::vector<std::string> check_lacks(const SweepSettings& sweep, const Evidence& evidence,
                                     const MetricVerdict& main) {
  std::vector<std::string> lacks = run_lacks(evidence, kMostLost);
  if (main.by_condition.size() < sweep.conditions.size())
    lacks.emplace_back("some conditions have had no image; raise --runs or --time");
  const uint64_t classes = std::ranges::max(evidence.jobs, {}, &Job::classes).classes;
  if (classes > 1 && main.by_class.size() < classes && !met_all_images(evidence) &&
      sweep.weights == WeightRelation::kNone) {
    lacks.push_back(fmt::format("only {} of the {}'s {} have had an image; raise --runs or --time",
                                with_commas(main.by_class.size()),
                                evidence.jobs[0].classes_counted ? "data" : "model",
                                counted(classes, "class")));
  }
  return lacks;
}

}  // namespace

const char* outcome_name(Outcome outcome) {
  if (passes(outcome)) return outcome == Outcome::kBetter ? "better" : "no_worse";
  return outcome == Outcome::kWorse ? "worse" : "inconclusive";
}

uint64_t next_look(uint64_t inputs) {
  constexpr uint64_t kFirst = 250;
  return kFirst * std::bit_ceil(inputs / kFirst + 1);
}

Verdict judge(const Metrics& metrics, const Evidence& evidence) {
  const SweepSettings& sweep = metrics.settings().sweep;
  const Rules rules{
      evidence.limits.tolerance.value_or(kDefaultTolerance), sweep.weights,
      evidence.early ? kEarlyRisk : kFinalRisk,
      // Otherwise the many measures of the boxes would leave little for masks or key points.
      task_of(metrics.settings().model.spec).parts.figures()};
  std::vector<Changes> all;
  for (const auto& metric : metrics.each()) {
    if (metric->info().judged) all.emplace_back(*metric);
  }
  Verdict verdict = judge_all(all, rules);
  verdict.non_finite = evidence.non_finite;
  if (verdict.non_finite.inputs > 0) verdict.outcome = Outcome::kWorse;
  verdict.missing = check_lacks(sweep, evidence, verdict.main());
  verdict.settled = evidence.jobs[0].progress.inputs >= kFewestToSettle &&
                    (!sweep.every_image || met_all_images(evidence)) &&
                    (verdict.outcome == Outcome::kWorse ||
                     (passes(verdict.outcome) && verdict.missing.empty() &&
                      !may_yet_fail(verdict, metrics.settings(), evidence)));

  std::ranges::copy(unjudged_differences(evidence), std::back_inserter(verdict.missing));
  verdict.not_judged = find_not_judged(metrics.settings(), evidence, verdict.main());
  if (verdict.outcome == Outcome::kInconclusive && !evidence.early && verdict.missing.empty()) {
    verdict.more_images =
        images_to_settle(std::move(all), rules, verdict, evidence.seeds.given - evidence.copies);
  }
  if (passes(verdict.outcome) && !verdict.missing.empty()) verdict.outcome = Outcome::kInconclusive;
  return verdict;
}

}  // namespace nnfuzz
