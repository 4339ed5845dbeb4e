// A check's verdict in words, Markdown, test cases and JSON; see sweep_text.h.

#include <algorithm>
#include <nlohmann/json.hpp>

#include <ranges>
#include "base/console.h"
#include "report/sweep_text.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

// One comparison, under the name that a reader knows it by.
struct Line {
  std::string name;
  Compared compared;

  bool is_bad() const { return compared.outcome == Outcome::kWorse || compared.suspect; }
  std::string text() const {
    return fmt::format("{}, on {}", change_text(compared.change),
                       counted(compared.change.images, "image"));
  }
};

std::vector<Line> condition_lines(const MetricVerdict& verdict) {
  std::vector<Line> lines;
  lines.reserve(verdict.by_condition.size());
  for (const auto& [condition, compared] : verdict.by_condition)
    lines.push_back({condition_words(*condition), compared});
  return lines;
}

// Those that are surely lower, worst first.
std::vector<Line> bad_classes(const MetricVerdict& verdict, const RunSettings& settings) {
  std::vector<Line> lines;
  for (const auto& [label, compared] : verdict.by_class) {
    const Line line{"class " + settings.class_name(label), compared};
    if (line.is_bad()) lines.push_back(line);
  }
  return lines;
}

// Metric by metric. The whole and the clean images of the main one have rows of their own.
std::vector<Line> bad_parts(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  std::vector<Line> all;
  for (const MetricVerdict& verdict : check.metrics) {
    const bool main = &verdict == &check.main();
    std::vector<Line> lines = condition_lines(verdict);
    const std::vector<Line> classes = bad_classes(verdict, summary.settings);
    lines.insert(lines.begin(), classes.begin(), classes.end());
    if (!main)
      lines.insert(lines.begin(),
                   {{"all images", verdict.overall}, {"clean images", verdict.clean}});
    // A pair stands for a class or a condition that is worse only through it.
    std::erase_if(lines, [&](const Line& line) {
      return !line.is_bad() || (line.compared.outcome == Outcome::kWorse &&
                                line.compared.change.high >= -check.tolerance);
    });
    std::ranges::stable_sort(lines, {}, [](const Line& line) {
      return std::pair(line.compared.outcome, line.compared.change.value);
    });
    for (const ClassUnderCondition& pair : std::views::reverse(verdict.worse_pairs))
      lines.insert(lines.begin(),
                   {pair_words(pair, summary.settings), {pair.figure, Outcome::kWorse}});
    for (const Line& line : lines)
      all.push_back({line.name + (main ? "" : " by " + verdict.metric.title), line.compared});
  }
  return all;
}

std::string file_name(const ModelRecord& model, const ModelRecord& other) {
  const auto own = fs::path(model.file.given).filename();
  return own == fs::path(other.file.given).filename() ? model.file.given : own.string();
}

std::string badge(Outcome outcome) {
  if (passes(outcome)) return outcome == Outcome::kBetter ? "BETTER" : "NO WORSE";
  return outcome == Outcome::kWorse ? "WORSE" : "INCONCLUSIVE";
}

// What a reader needs to know beside the figures.
std::vector<std::string> remarks(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  std::vector<std::string> all;
  all.reserve(check.missing.size());
  for (const std::string& lack : check.missing) all.push_back("Incomplete: " + lack);
  const bool undecided = check.outcome == Outcome::kInconclusive && check.missing.empty();
  if (undecided && check.more_images) {
    all.push_back(fmt::format(
        "About {} like these would settle it{}", counted(*check.more_images, "more image"),
        summary.stopped == Stop::kDone
            ? "; so may a larger --tolerance"
            : "; `nnfuzz resume` with a larger --runs takes more, if the data has them"));
  } else if (undecided) {
    all.emplace_back(
        "The change is too near the tolerance for more images to settle it; choose another "
        "--tolerance");
  }
  if (summary.sweep.metric.key != "accuracy")
    all.push_back("Changes are in points of " + summary.sweep.metric.title);
  if (!summary.settings.labelled)
    all.emplace_back(
        "There are no labels, so the baseline's answers for the clean images stand in for them");
  const WeightRelation weights = summary.settings.sweep.weights;
  if (weights != WeightRelation::kNone) {
    all.emplace_back(weights == WeightRelation::kIdentical
                         ? "Both are the same model, with the same runtime and preprocessing"
                         : "The two differ only by the rounding of their weights, which lets a "
                           "check narrow its intervals");
  }
  return all;
}

std::string markdown_text(const std::string& text) {
  std::string safe;
  for (const char c : one_line(text)) {
    if (c == '<' || c == '>' || c == '&') {
      safe += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (std::string_view("\\`*_[]|#!~$@").find(c) != std::string_view::npos) safe += '\\';
    safe += c;
    // An escape does not keep GitHub from notifying a user, or linking an issue.
    if (c == '@' || c == '#') safe += "&#8203;";
  }
  return safe;
}

std::string markdown_table(const std::vector<Line>& lines) {
  std::string text =
      "| | change, points | 95% interval | images | verdict |\n| --- | ---: | ---: | ---: | --- "
      "|\n";
  for (const auto& [name, compared] : lines) {
    const Estimate& change = compared.change;
    text += fmt::format("| {} | {:+.2f} | {:+.2f} to {:+.2f} | {} | {} |\n", markdown_text(name),
                        100 * change.value, 100 * change.low, 100 * change.high,
                        with_commas(change.images),
                        compared.outcome == Outcome::kWorse     ? "**worse**"
                        : compared.outcome == Outcome::kNoWorse ? "no worse"
                                                                : outcome_name(compared.outcome));
  }
  return text;
}

Json compared_json(const Compared& compared, Json json = Json::object()) {
  json.update(
      {{"change", rate_json(compared.change)}, {"verdict", outcome_name(compared.outcome)}});
  return json;
}

}  // namespace

std::string check_answer(const Summary& summary) {
  constexpr size_t kNamed = 3;
  const Verdict& check = *summary.sweep.verdict;
  const RunSettings& settings = summary.settings;
  const std::string model = file_name(settings.model, settings.against[0]);
  const std::string baseline = file_name(settings.against[0], settings.model);
  const std::string points =
      fmt::format("{:g} point{}", 100 * check.tolerance, check.tolerance == 0.01 ? "" : "s");
  if (check.outcome == Outcome::kBetter)
    return fmt::format("{} is better than {}", model, baseline);
  if (check.outcome == Outcome::kNoWorse)
    return fmt::format("{} is no worse than {}, within {}", model, baseline, points);
  if (check.outcome == Outcome::kInconclusive)
    return fmt::format("The data do not show whether {} is within {} of {}", model, points,
                       baseline);
  std::vector<std::string> places;
  if (check.main().overall.outcome == Outcome::kWorse) places.emplace_back("overall");
  if (check.main().clean.outcome == Outcome::kWorse) places.emplace_back("on clean images");
  for (const Line& line : bad_parts(summary)) {
    if (line.compared.outcome == Outcome::kWorse && places.size() < kNamed)
      places.push_back("for " + line.name);
  }
  return fmt::format("{} is more than {} worse than {}: {}", model, points, baseline,
                     listed(places));
}

std::string check_text(const Summary& summary) {
  constexpr size_t kShown = 4;
  const Verdict& check = *summary.sweep.verdict;
  std::string text = fmt::format("{}  {}\n", badge(check.outcome), one_line(check_answer(summary)));
  text += text_row("overall", Line{"", check.main().overall}.text()) +
          text_row("clean", Line{"", check.main().clean}.text());
  const std::vector<Line> bad = bad_parts(summary);
  for (const Line& line : std::span(bad).first(std::min(bad.size(), kShown))) {
    text += text_row(line.compared.outcome == Outcome::kWorse ? "worse" : "lower",
                     line.name + ": " + line.text());
  }
  if (bad.size() > kShown)
    text += text_row("", fmt::format("and {} more, in the report", bad.size() - kShown));
  text += text_row("regressed", fmt::format("{} {}that only the baseline gets right",
                                            counted(summary.findings, "input"),
                                            summary.task().parts.label ? "" : "with something "));
  text += sweep_extent(summary);
  for (const std::string& remark : remarks(summary)) text += one_line(remark) + ".\n";
  return text;
}

std::string check_markdown(const Summary& summary) {
  constexpr size_t kShown = 20;
  const Verdict& check = *summary.sweep.verdict;
  std::vector<Line> lines{{"overall", check.main().overall}, {"clean images", check.main().clean}};
  std::ranges::copy(bad_parts(summary), std::back_inserter(lines));
  lines.resize(std::min(lines.size(), kShown));
  std::string text = fmt::format("### nnfuzz check: {}\n\n{}.\n\n{}\n", badge(check.outcome),
                                 markdown_text(check_answer(summary)), markdown_table(lines));
  for (const std::string& remark : remarks(summary)) text += markdown_text(remark) + ".\n\n";
  return text +
         fmt::format(
             "<details><summary>By condition</summary>\n\n{}\n</details>\n\n"
             "The verdict is `{}`, from {} of {}. The run's `report.html` shows what regressed.\n",
             markdown_table(condition_lines(check.main())), outcome_name(check.outcome),
             counted(summary.inputs, "input"), counted(summary.seeds.given, "image"));
}

std::vector<JunitCase> check_cases(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  std::vector<JunitCase> cases{
      {"check", passes(check.outcome), check_text(summary), summary.seconds}};
  std::vector<Line> lines = condition_lines(check.main());
  lines.insert(lines.begin(), {"clean images", check.main().clean});
  std::ranges::copy(bad_classes(check.main(), summary.settings), std::back_inserter(lines));
  for (const Line& line : lines) {
    const Outcome outcome = line.compared.outcome;
    cases.push_back({line.name, passes(outcome),
                     fmt::format("{}: {}", outcome_name(outcome), line.text()), 0,
                     outcome == Outcome::kInconclusive});
  }
  return cases;
}

Json check_json(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  const RunSettings& settings = summary.settings;
  Json json{{"baseline", settings.against[0].file.given},
            {"verdict", outcome_name(check.outcome)},
            {"answer", check_answer(summary)},
            {"remarks", remarks(summary)},
            {"complete", check.missing.empty() && check.outcome != Outcome::kInconclusive},
            {"missing", check.missing},
            {"tolerance", check.tolerance},
            {"measure", measure_key(summary)},
            {"change", rate_json(check.main().overall.change)},
            {"clean", compared_json(check.main().clean)},
            {"by_condition", Json::array()},
            {"by_class", Json::array()},
            {"more_images", check.more_images}};
  for (const MetricVerdict& one : check.metrics)
    json["measures"].push_back(
        compared_json({one.overall.change, one.outcome}, {{"name", one.metric.key}}));
  for (const auto& [condition, compared] : check.main().by_condition) {
    json["by_condition"].push_back(compared_json(compared, {{"name", plain_name(*condition)}}));
  }
  for (const auto& [label, compared] : check.main().by_class) {
    json["by_class"].push_back(
        compared_json(compared, {{"class", label}, {"name", settings.class_name(label)}}));
  }
  for (const ClassUnderCondition& pair : check.main().worse_pairs)
    json["worse_pairs"].push_back(
        compared_json({pair.figure, Outcome::kWorse}, pair_json(pair, settings)));
  return json;
}

}  // namespace nnfuzz
