#include "report/check_lines.h"

#include <ranges>

#include "base/console.h"
#include "report/sweep_text.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

constexpr size_t kNamedInASentence = 3;

std::string file_name(const ModelRecord& model, const ModelRecord& other) {
  const auto own = fs::path(model.file.given).filename();
  const bool ambiguous =
      own == fs::path(other.file.given).filename() && model.file.given != other.file.given;
  return ambiguous ? model.file.given : own.string();
}

std::string first_few(std::vector<std::string> names, size_t few) {
  if (names.size() <= few + 1) return listed(names);
  const size_t more = names.size() - few;
  names.resize(few);
  names.push_back(with_commas(more) + " more");
  return listed(names);
}

std::string with_noun(const std::string& noun, const std::string& name) {
  return noun.empty() ? name : noun + " " + name;
}

// Where the loss is shown, the most general first.
std::vector<std::string> worse_places(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  std::vector<std::string> places;
  if (check.main().overall.outcome == Outcome::kWorse) places.emplace_back("overall");
  if (check.main().clean.outcome == Outcome::kWorse && !check.main().by_condition.empty())
    places.emplace_back("on clean images");
  const auto add = [&](const char* start, const std::vector<CheckLine>& lines) {
    for (const CheckLine& line : lines) {
      if (line.compared.outcome == Outcome::kWorse && places.size() < kNamedInASentence)
        places.push_back(start + line.name);
    }
  };
  add("in ", measure_lines(check));
  add("for ", bad_parts(summary));
  return places;
}

std::string what_would_settle(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  std::vector<std::string> open;
  for (const MetricVerdict& one : check.metrics) {
    if (!passes(one.outcome)) open.push_back(one.metric.title);
  }
  const std::string start = check.metrics.size() > 1
                                ? fmt::format("The change in {} is not settled. ", listed(open))
                                : "";
  if (summary.settings.sweep.few_labels &&
      (summary.sweep.disputed > 0 || !summary.settings.sweep.conditions.empty() ||
       summary.settings.labelled))
    return start + "More labels from the list would narrow the intervals";
  if (!check.more_images) {
    return start +
           "The change is too near the tolerance for more images to settle it; choose another "
           "--tolerance";
  }
  return fmt::format(
      "{}About {} like these would settle it{}", start, counted(*check.more_images, "more image"),
      summary.stopped == Stop::kDone
          ? "; so may a larger --tolerance"
          : "; `nnfuzz resume` with a larger --runs takes more, if the data has them");
}

std::vector<std::string> label_remarks(const Summary& summary) {
  const RunSettings& settings = summary.settings;
  const std::string labelled = counted(summary.sweep.labelled, "labelled image");
  if (settings.sweep.few_labels && settings.labelled)
    return {fmt::format(
        "The check ran the {}. It takes them for the first part of the list, and weights them to "
        "correct for the list's preference for images on which the models differ",
        labelled)};
  if (settings.sweep.few_labels) {
    return {fmt::format(
        "The check has {} of {}, and the intervals allow for the rest, of which the models "
        "disagree on {} when clean{}",
        labelled, with_commas(summary.seeds.given), with_commas(summary.sweep.disputed),
        settings.sweep.conditions.empty() ? ""
                                          : ". The figures by class take an unlabelled image for "
                                            "the class that both models give it")};
  }
  if (settings.labelled || settings.classless) return {};
  std::vector<std::string> all{
      "There are no labels, so the baseline's answers for the clean images stand in for them"};
  if (passes(summary.sweep.verdict->outcome)) return all;
  all.push_back(
      summary.task().parts.label && summary.sweep.disputed > 0
          ? fmt::format("The models disagree on {} of these {}. Labels for those alone would show "
                        "which model is better on clean images",
                        with_commas(summary.sweep.disputed), counted(summary.seeds.given, "image"))
          : "Labels for a sample would show which model is better");
  if (!settings.sweep.every_image) all.back() += "; --to-label FILE.csv lists the images to label";
  return all;
}

}  // namespace

std::string CheckLine::text() const {
  if (compared.change.images == 0)
    return "not measured, as no image has a label or a prediction for it";
  return fmt::format("{}, on {}", change_text(compared.change),
                     counted(compared.change.images, "image"));
}

std::vector<CheckLine> condition_lines(const MetricVerdict& verdict) {
  std::vector<CheckLine> lines;
  lines.reserve(verdict.by_condition.size());
  for (const auto& [condition, compared] : verdict.by_condition)
    lines.push_back({condition_words(*condition), compared});
  return lines;
}

std::vector<CheckLine> bad_classes(const MetricVerdict& verdict, const RunSettings& settings) {
  std::vector<CheckLine> lines;
  for (const auto& [label, compared] : verdict.by_class) {
    const CheckLine line{"class " + settings.class_name(label), compared};
    if (line.is_bad()) lines.push_back(line);
  }
  return lines;
}

std::vector<CheckLine> measure_lines(const Verdict& verdict) {
  std::vector<CheckLine> lines;
  for (const MetricVerdict& one : verdict.metrics | std::views::drop(1))
    lines.push_back({one.metric.title, one.overall});
  return lines;
}

std::vector<CheckLine> bad_parts(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  std::vector<CheckLine> all;
  for (const MetricVerdict& verdict : check.metrics) {
    const bool main = &verdict == &check.main();
    std::vector<CheckLine> lines = condition_lines(verdict);
    const std::vector<CheckLine> classes = bad_classes(verdict, summary.settings);
    lines.insert(lines.begin(), classes.begin(), classes.end());
    if (!main && !verdict.by_condition.empty())
      lines.insert(lines.begin(), {"clean images", verdict.clean});
    // A pair stands for a class or a condition that is worse only through it.
    std::erase_if(lines, [&](const CheckLine& line) {
      return !line.is_bad() || (line.compared.outcome == Outcome::kWorse &&
                                line.compared.change.high >= -check.tolerance);
    });
    std::ranges::stable_sort(lines, {}, [](const CheckLine& line) {
      return std::pair(line.compared.outcome, line.compared.change.value);
    });
    for (const ClassUnderCondition& pair : std::views::reverse(verdict.worse_pairs))
      lines.insert(lines.begin(),
                   {pair_words(pair, summary.settings), {pair.figure, Outcome::kWorse}});
    for (const CheckLine& line : lines)
      all.push_back({line.name + (main ? "" : " (" + verdict.metric.title + ")"), line.compared});
  }
  return all;
}

bool only_differs(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  return check.outcome == Outcome::kWorse && !summary.settings.has_any_labels() &&
         check.non_finite.inputs == 0;
}

std::string non_finite_text(const Verdict& verdict) {
  const NonFinite& found = verdict.non_finite;
  if (found.inputs == 0) return {};
  std::vector<std::string> conditions;
  for (const int id : found.conditions) {
    if (id != Slice::kAny) conditions.push_back(condition_words(*transform_with_id(id)));
  }
  std::vector<std::string> places;
  if (found.conditions.contains(Slice::kAny)) places.emplace_back("on clean images");
  if (!conditions.empty()) places.push_back("under " + first_few(conditions, kNamedInASentence));
  return fmt::format("its outputs are NaN or infinite for {}, {}", counted(found.inputs, "input"),
                     listed(places));
}

std::string check_answer(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  const RunSettings& settings = summary.settings;
  const std::string model = file_name(settings.model, settings.against[0]);
  const std::string baseline = settings.against[0].file.given == settings.model.file.given
                                   ? "the baseline"
                                   : file_name(settings.against[0], settings.model);
  const std::string points =
      fmt::format("{:g} point{}", 100 * check.tolerance, check.tolerance == 0.01 ? "" : "s");
  if (check.outcome == Outcome::kBetter)
    return fmt::format("{} is better than {}", model, baseline);
  if (check.outcome == Outcome::kNoWorse)
    return fmt::format("{} is no worse than {}, within {}", model, baseline, points);
  if (check.outcome == Outcome::kInconclusive)
    return fmt::format("The data do not show whether {} is within {} of {}", model, points,
                       baseline);
  const std::vector<std::string> places = worse_places(summary);
  const std::string non_finite = non_finite_text(check);
  if (settings.classless && check.main().overall.outcome == Outcome::kWorse && non_finite.empty()) {
    return fmt::format("{} differs from {} on {} of the inputs, where {:g}% may change", model,
                       baseline, percent(-check.main().overall.change.value),
                       100 * check.tolerance);
  }
  if (only_differs(summary)) {
    return fmt::format(
        "{} differs from {} by more than {}: {}. Only labels can show which is better", model,
        baseline, points, listed(places));
  }
  if (places.empty()) return fmt::format("{} cannot replace {}: {}", model, baseline, non_finite);
  return fmt::format("{} is more than {} worse than {}: {}{}{}", model, points, baseline,
                     listed(places), non_finite.empty() ? "" : "; and ", non_finite);
}

std::vector<std::string> check_remarks(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  std::vector<std::string> all;
  all.reserve(check.missing.size());
  for (const std::string& lack : check.missing) all.push_back("Incomplete: " + lack);
  if (check.outcome == Outcome::kInconclusive && check.missing.empty())
    all.push_back(what_would_settle(summary));
  if (const uint64_t inputs = check.non_finite.baseline_too + check.non_finite.baseline_alone;
      inputs > 0)
    all.push_back("The baseline's own outputs are NaN or infinite for " + counted(inputs, "input"));
  if (summary.sweep.copies > 0) {
    all.push_back(fmt::format("Copies of one image count once, which leaves {} of {}",
                              with_commas(summary.seeds.given - summary.sweep.copies),
                              counted(summary.seeds.given, "image")));
  }
  if (summary.settings.classless) {
    all.emplace_back(
        "Changes are in points of the share of the inputs that are unchanged, unless another "
        "measure is named");
    for (const auto& [metric, clean, changed] : summary.sweep.shown) {
      if (metric.key != summary.sweep.metric.key)
        all.push_back(fmt::format("Mean {}: {}, on {}", metric.title, share_text(changed),
                                  counted(changed.images, "image")));
    }
  } else if (summary.sweep.metric.key != "accuracy") {
    all.push_back("Changes are in points of " + summary.sweep.metric.title +
                  ", unless another measure is named");
  }
  for (const MetricVerdict& one : check.metrics) {
    if (!one.metric.meaning.empty() && one.outcome == Outcome::kWorse)
      all.push_back(one.metric.meaning);
  }
  std::ranges::copy(label_remarks(summary), std::back_inserter(all));
  if (const Compared& clean = summary.sweep.verdict->main().clean;
      !summary.sweep.diagnose.empty() && !summary.settings.sweep.conditions.empty() &&
      passes(clean.outcome))
    all.emplace_back(
        "The clean images pass, so `diagnose` may find no cause in them; `nnfuzz convert "
        "--condition` makes a condition's images for it");
  if (const RunSettings& settings = summary.settings;
      settings.whole_photos() && !settings.sweep.conditions.empty()) {
    all.push_back(
        fmt::format("The models frame photos in different ways, so conditions act on each whole "
                    "photo, at {}x{} pixels",
                    settings.shape.height, settings.shape.width));
  }
  if (summary.sweep.guessed_preprocess) {
    all.push_back(
        fmt::format("The baseline was fed as the new model is ({}); give --baseline-preprocess if "
                    "it needs another",
                    summary.settings.against[0].spec.preprocess));
  }
  const WeightRelation weights = summary.settings.sweep.weights;
  if (weights != WeightRelation::kNone) {
    all.emplace_back(weights == WeightRelation::kIdentical
                         ? "Both are the same model, with the same runtime and preprocessing"
                         : "The two differ only by the rounding of their weights, which lets a "
                           "check narrow its intervals");
  }
  return all;
}

std::vector<std::string> not_judged_in_short(const Verdict& verdict) {
  constexpr size_t kNamed = 5;
  std::vector<std::string> all;
  all.reserve(verdict.not_judged.size());
  for (const auto& [reason, noun, names] : verdict.not_judged) {
    const bool several = !noun.empty() && names.size() > 1;
    all.push_back(several
                      ? fmt::format("{} ({}): {}", counted(names.size(), noun),
                                    first_few(names, kNamed), reason)
                      : fmt::format("{}: {}", with_noun(noun, first_few(names, kNamed)), reason));
  }
  return all;
}

std::vector<std::string> not_judged_in_full(const Verdict& verdict) {
  std::vector<std::string> all;
  for (const auto& [reason, noun, names] : verdict.not_judged) {
    for (const std::string& name : names)
      all.push_back(fmt::format("{}: {}", with_noun(noun, name), reason));
  }
  return all;
}

}  // namespace nnfuzz
