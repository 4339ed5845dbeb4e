// A check's verdict as rows and sentences, which every format then lays out in its own way.
#pragma once

#include "report/summary.h"

namespace nnfuzz {

// One comparison, under the name that a reader knows it by.
struct CheckLine {
  std::string name;
  Compared compared;

  bool is_bad() const { return compared.outcome == Outcome::kWorse || compared.suspect; }
  std::string text() const;
};

std::vector<CheckLine> condition_lines(const MetricVerdict& verdict);
// Those that are surely lower, worst first.
std::vector<CheckLine> bad_classes(const MetricVerdict& verdict, const RunSettings& settings);
// Each metric but the main one, over all inputs.
std::vector<CheckLine> measure_lines(const Verdict& verdict);
// The other parts that are surely lower, metric by metric.
std::vector<CheckLine> bad_parts(const Summary& summary);

// Whether it is `worse` only by the baseline's answers, which no labels vouch for.
bool only_differs(const Summary& summary);
// Where the new model's outputs are not finite; empty if nowhere.
std::string non_finite_text(const Verdict& verdict);
// What a reader needs to know beside the figures.
std::vector<std::string> check_remarks(const Summary& summary);
// One text for each reason, which names the first few; or one for each thing.
std::vector<std::string> not_judged_in_short(const Verdict& verdict);
std::vector<std::string> not_judged_in_full(const Verdict& verdict);

}  // namespace nnfuzz
