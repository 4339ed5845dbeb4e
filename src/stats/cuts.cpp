#include "stats/cuts.h"

#include <algorithm>
#include <numeric>

namespace nnfuzz {
namespace {

constexpr double kFewestThings = 3;
constexpr double kMostShare = 0.6;  // of the things, in a part that has several values
constexpr size_t kMostCuts = 200;
constexpr size_t kMostCutsForBands = 40;

// The roundest number from `inside` up to but not at `outside`, and of those the most central.
double round_cut(double inside, double outside) {
  constexpr int kMostDigits = 16;
  const int first =
      -static_cast<int>(std::ceil(std::log10(std::max(std::fabs(inside), std::fabs(outside)))));
  const auto lies_between = [&](double cut) {
    return cut == inside || (cut - inside) * (outside - cut) > 0;
  };
  for (int digits = first; digits < first + kMostDigits; ++digits) {
    const double scale = std::pow(10.0, std::abs(digits));
    const double middle = (inside + outside) / 2;
    const double cut =
        digits < 0 ? std::round(middle / scale) * scale : std::round(middle * scale) / scale;
    if (lies_between(cut)) return cut + 0.0;
    if (inside ==
        (digits < 0 ? std::round(inside / scale) * scale : std::round(inside * scale) / scale))
      return inside;
  }
  return inside;
}

// A place between two values. The first has none before it, and the last none after it.
struct Cut {
  double before;
  double after;
  Failures below;
};

// About `most` of them, with as many things between each two.
std::vector<Cut> cuts_of(const SortedValues& values, size_t most) {
  const auto& things = values.things;
  if (things.empty()) return {};
  std::vector<Cut> cuts{{NAN, things[0].first}};
  Failures below;
  for (size_t i = 1, last = 0; i <= things.size(); ++i) {
    below = below + things[i - 1].second;
    if (i == things.size()) {
      cuts.push_back({things[i - 1].first, NAN, below});
    } else if (things[i - 1].first < things[i].first && (i - last) * most >= things.size()) {
      cuts.push_back({things[i - 1].first, things[i].first, below});
      last = i;
    }
  }
  return cuts;
}

// The place at which half of the weight is reached.
size_t weighted_median(const std::vector<double>& weights) {
  double left = std::reduce(weights.begin(), weights.end()) / 2;
  return std::ranges::find_if(weights, [&](double weight) { return (left -= weight) <= 0; }) -
         weights.begin();
}

}  // namespace

double evidence_of(const Failures& part, const Failures& all) {
  const Failures rest = all - part;
  if (rest.things < 1e-9 || part.rate() <= rest.rate()) return 0;
  return 2 * (part.log_likelihood() + rest.log_likelihood() - all.log_likelihood());
}

// The clearest cut of a sample is often a lucky one. So each end is the median of its posterior,
// for a prior by which a part is as likely to hold 1% to 2% of the things as 10% to 20%.
std::optional<Interval> weak_part(const SortedValues& values, Part part) {
  const std::vector<Cut> cuts =
      cuts_of(values, part == Part::kMiddle ? kMostCutsForBands : kMostCuts);
  std::vector<std::tuple<double, size_t, size_t>> options;  // with the logarithm of its weight
  for (size_t first = 0; first < cuts.size(); ++first) {
    for (size_t end = first + 1; end < cuts.size(); ++end) {
      if ((first == 0) != (part == Part::kLowEnd) ||
          (end + 1 == cuts.size()) != (part == Part::kHighEnd))
        continue;
      const Failures inside = cuts[end].below - cuts[first].below;
      if (inside.things < kFewestThings || inside.things > kMostShare * values.all.things) continue;
      if (const double evidence = evidence_of(inside, values.all); evidence > 0)
        options.emplace_back(evidence / 2 - std::log(inside.things), first, end);
    }
  }
  if (options.empty()) return std::nullopt;
  const double most = std::get<0>(std::ranges::max(options));
  std::vector<double> as_first(cuts.size());
  std::vector<double> as_end(cuts.size());
  for (const auto& [weight, first, end] : options) {
    as_first[first] += std::exp(weight - most);
    as_end[end] += std::exp(weight - most);
  }
  const Cut& from = cuts[weighted_median(as_first)];
  const Cut& to = cuts[weighted_median(as_end)];
  return Interval{part == Part::kLowEnd ? -INFINITY : round_cut(from.after, from.before),
                  part == Part::kHighEnd ? INFINITY : round_cut(to.before, to.after)};
}

std::vector<double> weak_levels(const SortedValues& values) {
  const std::vector<Cut> cuts = cuts_of(values, values.things.size());
  std::vector<double> levels;
  for (size_t i = 1; i < cuts.size(); ++i) {
    const Failures own = cuts[i].below - cuts[i - 1].below;
    if (own.things >= kFewestThings && evidence_of(own, values.all) > 1)
      levels.push_back(cuts[i].before);
  }
  return levels;
}

}  // namespace nnfuzz
