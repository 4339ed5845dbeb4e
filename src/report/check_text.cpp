// A check's verdict for a terminal, and as Markdown, test cases and JSON; see sweep_text.h.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "report/check_lines.h"
#include "report/sweep_text.h"
#include "transform/conditions.h"

namespace nnfuzz {
namespace {

std::string badge(const Summary& summary) {
  const Outcome outcome = summary.sweep.verdict->outcome;
  if (only_differs(summary)) return "DIFFERS";
  if (passes(outcome)) return outcome == Outcome::kBetter ? "BETTER" : "NO WORSE";
  return outcome == Outcome::kWorse ? "WORSE" : "INCONCLUSIVE";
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

std::string markdown_table(const std::vector<CheckLine>& lines) {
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

std::string check_text(const Summary& summary) {
  constexpr size_t kShown = 4;
  const Verdict& check = *summary.sweep.verdict;
  std::string text = fmt::format("{}  {}\n", badge(summary), one_line(check_answer(summary)));
  text += text_row("overall", CheckLine{"", check.main().overall}.text()) +
          text_row("clean", CheckLine{"", check.main().clean}.text());
  for (const CheckLine& line : measure_lines(check)) text += text_row(line.name, line.text());
  const std::vector<CheckLine> bad = bad_parts(summary);
  for (const CheckLine& line : std::span(bad).first(std::min(bad.size(), kShown))) {
    text += text_row(line.compared.outcome == Outcome::kWorse ? "worse" : "lower",
                     line.name + ": " + line.text());
  }
  if (bad.size() > kShown)
    text += text_row("", fmt::format("and {} more, in the report", bad.size() - kShown));
  text +=
      summary.settings.classless
          ? text_row("changed", counted(summary.findings, "input"))
          : text_row(
                "regressed",
                fmt::format(
                    "{} {}that only the baseline gets right{}", counted(summary.findings, "input"),
                    summary.task().parts.label ? "" : "with something ",
                    summary.settings.labelled ? "" : ", where its clean answer counts as right"));
  text += sweep_extent(summary);
  for (const std::string& one : not_judged_in_short(check)) text += text_row("not judged", one);
  for (const std::string& remark : check_remarks(summary)) text += one_line(remark) + ".\n";
  return text;
}

std::string check_markdown(const Summary& summary) {
  constexpr size_t kShown = 20;
  const Verdict& check = *summary.sweep.verdict;
  std::vector<CheckLine> lines{{"overall", check.main().overall},
                               {"clean images", check.main().clean}};
  std::ranges::copy(measure_lines(check), std::back_inserter(lines));
  std::ranges::copy(bad_parts(summary), std::back_inserter(lines));
  lines.resize(std::min(lines.size(), kShown));
  std::string text = fmt::format("### nnfuzz check: {}\n\n{}.\n\n{}\n", badge(summary),
                                 markdown_text(check_answer(summary)), markdown_table(lines));
  for (const std::string& remark : check_remarks(summary)) text += markdown_text(remark) + ".\n\n";
  for (const std::string& caution : summary.cautions)
    text += "Caution: " + markdown_text(caution) + ".\n\n";
  if (!summary.advice.empty()) text += "Set-up: " + markdown_text(summary.advice) + ".\n\n";
  if (!summary.sweep.diagnose.empty())
    text += "To learn why, run: " + markdown_text(summary.sweep.diagnose) + "\n\n";
  if (!check.not_judged.empty()) {
    text += "Not judged:\n\n";
    for (const std::string& one : not_judged_in_short(check))
      text += "- " + markdown_text(one) + "\n";
    text += "\n";
  }
  if (!check.main().by_condition.empty()) {
    text += fmt::format("<details><summary>By condition</summary>\n\n{}\n</details>\n\n",
                        markdown_table(condition_lines(check.main())));
  }
  return text +
         fmt::format(
             "The verdict is `{}`, from {} of {}. The run's `report.html` shows what regressed.\n",
             outcome_name(check.outcome), counted(summary.inputs, "input"),
             counted(summary.seeds.given, "image"));
}

std::vector<JunitCase> check_cases(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  std::vector<JunitCase> cases{
      {"check", passes(check.outcome), check_text(summary), summary.seconds}};
  std::vector<CheckLine> lines = condition_lines(check.main());
  lines.insert(lines.begin(), {"clean images", check.main().clean});
  std::ranges::copy(bad_classes(check.main(), summary.settings), std::back_inserter(lines));
  for (const MetricVerdict& one : std::span(check.metrics).subspan(1))
    lines.push_back({one.metric.title, {one.overall.change, one.outcome}});
  if (check.non_finite.inputs > 0)
    cases.push_back({"finite outputs", false, non_finite_text(check)});
  for (const CheckLine& line : lines) {
    const Outcome outcome = line.compared.outcome;
    cases.push_back({line.name, passes(outcome),
                     fmt::format("{}: {}", outcome_name(outcome), line.text()), 0,
                     outcome == Outcome::kInconclusive});
  }
  for (const std::string& one : not_judged_in_short(check))
    cases.push_back({.name = "not judged: " + one, .text = one, .skipped = true});
  return cases;
}

Json check_json(const Summary& summary) {
  const Verdict& check = *summary.sweep.verdict;
  const RunSettings& settings = summary.settings;
  Json json{{"baseline", settings.against[0].file.given},
            {"verdict", outcome_name(check.outcome)},
            {"answer", check_answer(summary)},
            {"remarks", check_remarks(summary)},
            {"complete", check.missing.empty() && check.outcome != Outcome::kInconclusive},
            {"missing", check.missing},
            {"not_judged", not_judged_in_full(check)},
            {"non_finite", check.non_finite.inputs},
            {"tolerance", check.tolerance},
            {"measure", measure_key(summary)},
            {"change", rate_json(check.main().overall.change)},
            {"clean", compared_json(check.main().clean)},
            {"by_condition", Json::array()},
            {"by_class", Json::array()},
            {"more_images", check.more_images},
            {"labelled", summary.sweep.labelled}};
  if (!summary.sweep.diagnose.empty()) json["diagnose"] = summary.sweep.diagnose;
  for (const MetricVerdict& one : check.metrics)
    json["measures"].push_back(
        compared_json({one.overall.change, one.outcome},
                      {{"name", one.metric.key}, {"clean", compared_json(one.clean)}}));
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
