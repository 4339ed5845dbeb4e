// The analysis for a terminal; see analysis.h.
#include <ranges>

#include "errors/analysis.h"
#include "report/summary.h"
#include "report/sweep_text.h"

namespace nnfuzz {
namespace {

constexpr size_t kRowsOfAKind = 3;

// Only the first has the heading.
std::string headed_rows(std::string_view heading, const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines | std::views::take(kRowsOfAKind))
    text += text_row(text.empty() ? heading : "", line);
  return text;
}

std::string weakness_rows(const Analysis& analysis) {
  std::string text;
  size_t number = 0;
  for (const Weakness& one : analysis.weaknesses) {
    std::string title = one_line(one.title);
    title[0] = static_cast<char>(std::toupper(title[0]));
    text += fmt::format("{}. {}.\n   {}.\n   To do: {}.\n", ++number, title, one_line(one.text),
                        one_line(one.fix));
  }
  return text.empty() ? "" : text + "\n";
}

std::string slice_rows(const Analysis& analysis) {
  if (analysis.slices.empty()) return text_row("slices", "none is surely weaker than the rest");
  std::vector<std::string> lines;
  lines.reserve(analysis.slices.size());
  for (const WeakSlice& slice : analysis.slices)
    lines.push_back(fmt::format(
        "{}: {} {}{}", slice.full_name(), analysis.rate_name(slice.over), share_text(slice.rate),
        slice.through_class
            ? ", mostly because of " + analysis.census.class_words(*slice.through_class)
            : ""));
  return headed_rows("slices", lines);
}

std::string column_row(const Census& census) {
  std::vector<std::string> read;
  read.reserve(census.facts.size());
  for (const FactColumn& column : census.facts)
    read.push_back(fmt::format("{} ({})", column.name, column.kind_name()));
  return read.empty() ? "" : text_row("columns", listed(read));
}

std::string class_rows(const Analysis& analysis) {
  const Census& census = analysis.census;
  const double whole = analysis.classes.all.statistic().value();
  std::vector<std::string> weakest;
  for (const ClassErrors& one : analysis.classes.classes) {
    if (one.rate.value >= whole || one.rate.images < kFewestOfAClass) continue;
    if (weakest.size() == kRowsOfAKind) break;
    const size_t doubted = std::ranges::count_if(analysis.suspects, [&](const Suspect& suspect) {
      return suspect.confident && suspect.doubt->label == one.label;
    });
    weakest.push_back(fmt::format(
        "class {}: {} {}{}", census.class_name(one.label), analysis.words().credit,
        share_text(one.rate),
        doubted > 0 ? fmt::format("; check {} of its labels", with_commas(doubted)) : ""));
  }
  std::vector<std::string> confused;
  for (const ConfusionCell& cell : analysis.classes.cells) {
    if (cell.is_confusion() && cell.count > 1)
      confused.push_back(fmt::format("{} as {}: {}", census.class_name(cell.label),
                                     census.class_name(cell.predicted),
                                     counted(cell.count, analysis.words().cell)));
  }
  return headed_rows("weakest", weakest) + headed_rows("confuses", confused);
}

std::string box_rows(const Analysis& analysis) {
  std::string gains;
  for (const auto& [type, errors, gain] : analysis.census.types)
    gains += fmt::format("{}{} {:.1f}", gains.empty() ? "" : ", ", words_for(type).key,
                         100 * gain.value);
  std::string text = gains.empty()
                         ? ""
                         : text_row("errors", fmt::format("in points of {}: {}",
                                                          analysis.census.repaired.title, gains));
  if (!analysis.thresholds) return text;
  const auto& [curve, current, best, gain] = *analysis.thresholds;
  return text +
         text_row("threshold",
                  best.threshold == current.threshold
                      ? fmt::format("F1 is best at the present {:g}", current.threshold)
                      : fmt::format("F1 is {} at the present {:g}, and best at {:g}, with {}",
                                    percent(current.f1.value), current.threshold, best.threshold,
                                    percent(best.f1.value)));
}

}  // namespace

std::string analysis_text(const Analysis& analysis) {
  const Census& census = analysis.census;
  std::string text = one_line(analysis.answer()) + "\n\n" + weakness_rows(analysis);
  text += text_row("found",
                   fmt::format("{} in {}", counted(analysis.mistakes(), analysis.words().mistake),
                               counted(census.images.size(), "image")));
  for (const auto& [info, figure] : census.figures)
    text += text_row(info.title, share_text(figure));
  text += box_rows(analysis) + column_row(census) + slice_rows(analysis) + class_rows(analysis);
  const size_t confident = std::ranges::count(analysis.suspects, true, &Suspect::confident);
  text += count_row(
      "labels", analysis.suspects.size(), "label",
      fmt::format(" to review, {} of them contradicted confidently", with_commas(confident)));
  std::vector<std::string> needs;
  needs.reserve(analysis.needs.size());
  for (const Need& need : analysis.needs)
    needs.push_back(fmt::format("{}. {}", need.name, need.text));
  text += headed_rows("collect", needs);
  for (const std::string& caution : analysis.cautions) text += text_row("caution", caution);
  return text;
}

}  // namespace nnfuzz
