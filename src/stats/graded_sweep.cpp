#include "stats/graded_sweep.h"

#include <set>
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

// With fewer, a class's figure under one condition is only luck.
constexpr uint64_t kFewestOfAClass = 5;

// Keeps the first of each class and condition.
void keep_distinct_pairs(std::vector<ClassUnderCondition>& pairs, size_t most) {
  std::set<std::pair<int32_t, const Transform*>> seen;
  std::vector<ClassUnderCondition> kept;
  for (const ClassUnderCondition& one : pairs) {
    if (kept.size() < most && seen.emplace(one.label, one.condition).second) kept.push_back(one);
  }
  pairs = std::move(kept);
}

struct GradedJudge {
  double tolerance;
  WeightRelation weights;
  double factor = 1;

  Compared compare(const Resampled& change, double worse_risk, double pass_risk) const {
    constexpr double kRounding = 1e-6;
    const double unseen = weights == WeightRelation::kNone || change.images < kFewestToJudge
                              ? Resampled::kPseudoCount
                          : weights == WeightRelation::kRounded ? Resampled::kSmallPseudoCount
                                                         : 0;
    Compared result{change.estimate(-1, unseen)};
    result.change.images = std::llround(static_cast<double>(change.images) * factor);
    const double high = std::max(change.bound(1, worse_risk, Resampled::kSmallPseudoCount, factor),
                                 change.bound(1, kFinalRisk, unseen, factor));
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

}  // namespace

void GradedSweep::add(const Seed& image, std::span<const Observation> inputs) {
  inputs_.push_back({images_, kClean,
                     std::make_shared<const Scene>(Scene{.grades = image.opinions.scene->grades})});
  for (const Observation& input : inputs)
    inputs_.push_back(
        {images_, {input.transform->id, std::lround(100 * input.strength)}, input.opinions.scene});
  // Equal scores keep their order, which must not depend on how the run was split.
  std::ranges::sort(std::span(inputs_).last(inputs.size()), {}, &Input::part);
  ++images_;
}

Scores GradedSweep::score(size_t model, const std::function<bool(const Input&)>& wanted) const {
  std::vector<GradedInput> chosen;
  for (const Input& input : inputs_) {
    if (wanted(input) && input.scene && model < input.scene->grades.size())
      chosen.push_back({input.image, &input.scene->grades[model]});
  }
  return score_grades(settings_->task(), chosen, resampling_.value());
}

void GradedSweep::score() {
  resampling_.emplace(images_);
  std::set<Part> parts{kClean, kAllConditions};
  for (const Input& input : inputs_) parts.insert({input.part, {input.part.first, 0}});
  for (size_t model = 0; model <= settings_->against.size(); ++model) {
    std::map<Part, Scores>& all = scores_.emplace_back();
    for (const Part& part : parts) {
      all[part] = score(model, [&](const Input& input) {
        if (part == kAllConditions) return input.part != kClean;
        return input.part == part || (part.second == 0 && input.part.first == part.first);
      });
    }
  }
}

const Scores& GradedSweep::scores(size_t model, Part part) const {
  static const Scores kNone;
  const auto found = scores_[model].find(part);
  return found == scores_[model].end() ? kNone : found->second;
}

ConditionRates GradedSweep::condition_rates(size_t model, const Transform* condition) const {
  ConditionRates rates{condition, scores(model, {condition->id, 0}).all.estimate()};
  bool holds = true;
  for (const int severity : settings_->sweep.severities) {
    const Part part{condition->id, severity};
    const Estimate figure = scores(model, part).all.estimate();
    rates.severities.push_back({severity / 100.0, figure});
    std::set<uint32_t> images;
    for (const Input& input : inputs_) {
      if (input.part == part) images.insert(input.image);
    }
    const double clean = images.size() == images_ || !holds
                             ? scores(model, kClean).all.value()
                             : score(model, [&](const Input& input) {
                                 return input.part == kClean && images.contains(input.image);
                               }).all.value();
    holds = holds && figure.value > 0 && figure.value >= kHoldingShare * clean - 1e-12;
    if (holds) rates.holds_until = severity / 100.0;
  }
  return rates;
}

// A class is held to the share of its clean figure that all the classes keep under that condition.
std::vector<ClassUnderCondition> GradedSweep::stand_outs(size_t model) const {
  constexpr double kRisk = 0.001;
  const Scores& clean = scores(model, kClean);
  std::multimap<double, ClassUnderCondition> by_shortfall;
  for (const auto& [part, under] : scores_[model]) {
    if (part.first < 0) continue;
    const Resampled kept = combined(under.all, clean.all, [](double now, double before) {
      return before > 0 ? now / before : 1;
    });
    for (const auto& [label, figure] : under.by_class) {
      if (figure.images < kFewestOfAClass || !clean.by_class.contains(label)) continue;
      const Resampled expected =
          combined(clean.by_class.at(label), kept,
                   [](double before, double share) { return before * share; });
      const double high = (figure - expected).bound(1, kRisk, Resampled::kSmallPseudoCount);
      if (high < 0 && figure.value() < expected.value() / 2)
        by_shortfall.emplace(
            high, ClassUnderCondition{label, transform_with_id(part.first), part.second / 100.0,
                                      clean.by_class.at(label).value(), figure.estimate()});
    }
  }
  std::vector<ClassUnderCondition> all;
  for (const auto& entry : by_shortfall) all.push_back(entry.second);
  keep_distinct_pairs(all, 5);
  return all;
}

SweepRates GradedSweep::rates(size_t model) const {
  const Scores& clean = scores(model, kClean);
  const Scores& all = scores(model, kAllConditions);
  SweepRates rates{.clean = clean.all.estimate(),
                   .accuracy = all.all.estimate(),
                   .stand_outs = stand_outs(model)};
  for (const std::string& name : settings_->sweep.conditions)
    rates.conditions.push_back(condition_rates(model, find_condition(name)));
  for (const auto& [label, figure] : clean.by_class) {
    ClassRates& one = rates.classes.emplace_back(ClassRates{label, figure.estimate()});
    if (all.by_class.contains(label)) one.accuracy = all.by_class.at(label).estimate();
    for (const ConditionRates& condition : rates.conditions) {
      const auto& classes = scores(model, {condition.condition->id, 0}).by_class;
      if (classes.contains(label)) one.graded[condition.condition] = classes.at(label).estimate();
    }
  }
  for (size_t size = 0; size < kSizes.size(); ++size)
    rates.by_size[size] = {clean.by_size[size], all.by_size[size]};
  rates.put_weakest_first();
  return rates;
}

// A mean over many classes hardly moves when one is lost under one condition.
void GradedSweep::add_worse_pairs(Check& check, double risk) const {
  std::vector<std::pair<ClassUnderCondition, Resampled>> pairs;
  for (const auto& [part, ours] : scores_[0]) {
    for (const auto& [label, figure] : ours.by_class) {
      if (part.first >= 0 && figure.images >= kFewestOfAClass)
        pairs.emplace_back(
            ClassUnderCondition{label, transform_with_id(part.first), part.second / 100.0},
            figure - scores(1, part).by_class.at(label));
    }
  }
  const GradedJudge judge{check.tolerance, settings_->sweep.weights};
  for (auto& [pair, change] : pairs) {
    const Compared compared = judge.compare(change, risk / static_cast<double>(pairs.size()), risk);
    pair.figure = compared.change;
    if (compared.outcome != Outcome::kWorse) continue;
    check.worse_pairs.push_back(pair);
    for (auto& [condition, part] : check.by_condition)
      part.outcome = condition == pair.condition ? Outcome::kWorse : part.outcome;
    for (auto& [label, part] : check.by_class)
      part.outcome = label == pair.label ? Outcome::kWorse : part.outcome;
  }
  std::ranges::stable_sort(check.worse_pairs, {},
                           [](const ClassUnderCondition& one) { return one.figure.high; });
  keep_distinct_pairs(check.worse_pairs, SIZE_MAX);
}

Check GradedSweep::check(double tolerance, double risk) const {
  const WeightRelation weights = settings_->sweep.weights;
  const double share =
      risk / 5;  // for the whole, the clean images, conditions, classes and their pairs
  const auto change = [&](Part part) { return scores(0, part).all - scores(1, part).all; };
  const auto judged = [&](double factor) {
    const GradedJudge judge{tolerance, weights, factor};
    Check check{.tolerance = tolerance,
                .overall = judge.compare(change(kAllConditions), share, risk),
                .clean = judge.compare(change(kClean), share, risk)};
    const double each_condition = share / static_cast<double>(settings_->sweep.conditions.size());
    for (const auto& [part, unused] : scores_[0]) {
      if (part.first >= 0 && part.second == 0)
        check.by_condition.emplace_back(
            transform_with_id(part.first),
            judge.compare(change(part), each_condition, each_condition));
    }
    return check;
  };

  Check check = judged(1);
  const auto& classes = scores(0, kAllConditions).by_class;
  for (const auto& [label, figure] : classes) {
    const double each = share / static_cast<double>(classes.size());
    check.by_class.emplace_back(
        label, GradedJudge{tolerance, weights}.compare(
                   figure - scores(1, kAllConditions).by_class.at(label), each, each));
  }
  add_worse_pairs(check, share);
  conclude(check, weights);
  for (int step = 1; step <= 38 && check.outcome == Outcome::kInconclusive && risk >= kFinalRisk &&
                     !check.more_images;
       ++step) {
    const double factor = std::pow(1.2, step);  // up to a thousand
    Check larger = judged(factor);
    conclude(larger, weights);
    if (larger.outcome != Outcome::kInconclusive)
      check.more_images = images_to_add(images_, factor);
  }
  return check;
}

}  // namespace nnfuzz
