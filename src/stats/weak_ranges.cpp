#include "stats/weak_ranges.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "base/random.h"
#include "stats/cuts.h"
#include "stats/distributions.h"

namespace nnfuzz {
namespace {

constexpr size_t kFewestImages = 3;  // of a range, in each half
// There are many more bands than ends to choose from, so chance gives the best band more evidence.
constexpr double kLeastEvidence = 4;
constexpr double kBandHandicap = 4;
constexpr size_t kMostCandidates = 24;
constexpr double kAboutAsClear = 0.85;
// A range is listed beside others if it is this surely weak without their things.
constexpr double kRiskOfRepeat = 0.001;
// In a large set even a trifle can be sure, so a range must also have this many times the failures.
constexpr double kLeastExcess = 1.15;

// A range against the other things, counted as the independent trials that they are worth.
struct Contrast {
  Failures inside;
  Failures all;
  size_t images = 0;  // inside

  double evidence() const { return images < kFewestImages ? 0 : evidence_of(inside, all); }
  bool matters() const { return inside.rate() >= kLeastExcess * (all - inside).rate(); }
  // Of as clear a difference by chance.
  double chance() const {
    if (evidence() == 0) return 1;
    const Failures rest = all - inside;
    const auto whole = [](double count) -> uint64_t { return std::llround(count); };
    return fisher_test(whole(inside.failed), whole(inside.things),
                       whole(inside.failed) + whole(rest.failed),
                       whole(inside.things) + whole(rest.things));
  }
};

// Some of the things, with how alike those of one image are.
class Sample {
 public:
  Sample(std::span<const RatedThing> things, const auto& has) : things_(things) {
    for (uint32_t i = 0; i < things.size(); ++i) {
      if (!has(i)) continue;
      if (images_.empty() || things[images_.back()[0]].image != things[i].image)
        images_.emplace_back();
      images_.back().push_back(i);
      all_.add(things[i].credit);
    }
    measure_spread();
  }

  // Rao and Scott's correction: the counts shrink by as much as images widen the difference's
  // spread.
  Contrast contrast(const ValueRange& range, const Variable& variable) const {
    Contrast result{.all = all_};
    std::vector<double> counts;
    for (const std::vector<uint32_t>& own : images_) {
      const double before = result.inside.things;
      for (const uint32_t i : own) {
        if (range.holds(variable.values[i])) result.inside.add(things_[i].credit);
      }
      result.images += counts.emplace_back(result.inside.things - before) > 0 ? 1 : 0;
    }
    const double share = ratio(result.inside.things, all_.things);
    double together = 0;
    for (size_t k = 0; k < counts.size(); ++k)
      together += std::pow(counts[k] - share * static_cast<double>(images_[k].size()), 2);
    const double apart = all_.things * share * (1 - share);
    const double effect =
        spread_ * std::max(1 - likeness_ + likeness_ * ratio(together, apart), 1.0);
    for (Failures* part : {&result.inside, &result.all})
      *part = {part->things / effect, part->failed / effect};
    return result;
  }

  // An image's things weigh less, the more of them there are.
  SortedValues by_value(const Variable& variable) const {
    SortedValues values;
    for (const std::vector<uint32_t>& own : images_) {
      const double weight = 1 / (1 + likeness_ * static_cast<double>(own.size() - 1));
      for (const uint32_t i : own) {
        Failures one;
        one.add(things_[i].credit, weight);
        values.all = values.all + one;
        if (!std::isnan(variable.values[i])) values.things.emplace_back(variable.values[i], one);
      }
    }
    std::ranges::stable_sort(values.things, {}, &std::pair<double, Failures>::first);
    return values;
  }

 private:
  void measure_spread() {
    // Credits between 0 and 1 spread less than failures do, but a few may lie far below the rest.
    constexpr double kLeastSpread = 0.5;
    double squares = 0;
    double products = 0;
    double pairs = 0;
    for (const std::vector<uint32_t>& own : images_) {
      double sum = 0;
      for (const uint32_t i : own) {
        const double offset = 1 - things_[i].credit - all_.rate();
        products += sum * offset;
        sum += offset;
        squares += offset * offset;
      }
      pairs += static_cast<double>(own.size() * (own.size() - 1)) / 2;
    }
    likeness_ = std::clamp(ratio(ratio(products, pairs), ratio(squares, all_.things)), 0.0, 1.0);
    spread_ = std::max(ratio(squares, all_.failed * (1 - all_.rate())), kLeastSpread);
  }

  std::span<const RatedThing> things_;
  std::vector<std::vector<uint32_t>> images_;  // the places of each one's things
  Failures all_;
  double likeness_ = 0;  // the correlation between two credits of one image
  double spread_ = 1;    // the credits' variance, over that of failures at the same rate
};

struct Candidate {
  ValueRange range;
  double evidence = 0;
};

void propose(const Sample& half, const Variable& variable, size_t place,
             std::vector<Candidate>& all) {
  const auto add = [&](std::optional<Interval> interval, double handicap) {
    if (!interval) return;
    const ValueRange range{place, interval->low, interval->high};
    const double evidence = half.contrast(range, variable).evidence() - handicap;
    if (evidence >= kLeastEvidence) all.push_back({range, evidence});
  };
  const SortedValues values = half.by_value(variable);
  for (const double level : variable.levels ? weak_levels(values) : std::vector<double>())
    add(Interval{level, level}, 0);
  if (variable.ends) {
    add(weak_part(values, Part::kLowEnd), 0);
    add(weak_part(values, Part::kHighEnd), 0);
  }
  if (variable.bands) add(weak_part(values, Part::kMiddle), kBandHandicap);
}

// Once a range is confirmed, all the images place its ends better than half of them did.
ValueRange placed_by(const Sample& whole, const ValueRange& range, const Variable& variable) {
  if (range.low == range.high) return range;
  const Part part = std::isinf(range.low)    ? Part::kLowEnd
                    : std::isinf(range.high) ? Part::kHighEnd
                                             : Part::kMiddle;
  const std::optional<Interval> better = weak_part(whole.by_value(variable), part);
  const bool is_same = better && better->low <= range.high && range.low <= better->high;
  return is_same ? ValueRange{range.variable, better->low, better->high} : range;
}

// Holm's method with weights, which favour what was clearest in the half that chose it.
std::vector<ValueRange> confirm(std::vector<Candidate> candidates, const Sample& other_half,
                                std::span<const Variable> variables, double risk) {
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::evidence);
  candidates.resize(std::min(candidates.size(), kMostCandidates));
  struct Test {
    ValueRange range;
    double weight;
    double chance;
  };
  std::vector<Test> tests;
  double weights = 0;
  for (const auto& [range, evidence] : candidates) {
    const double weight = std::pow(static_cast<double>(tests.size() + 1), -2);
    tests.push_back(
        {range, weight, other_half.contrast(range, variables[range.variable]).chance()});
    weights += weight;
  }
  std::ranges::stable_sort(tests, {}, [](const Test& test) { return test.chance / test.weight; });
  std::vector<ValueRange> confirmed;
  for (const auto& [range, weight, chance] : tests) {
    if (chance > risk * weight / weights) break;
    confirmed.push_back(range);
    weights = std::max(weights - weight, 1e-9);
  }
  return confirmed;
}

// Takes the clearest of them, or one of an earlier variable that is about as clear.
ValueRange take_clearest(std::vector<Candidate>& open) {
  const double most = std::ranges::max(open, {}, &Candidate::evidence).evidence;
  const auto chosen = std::ranges::min_element(open, {}, [&](const Candidate& one) {
    return std::tuple(one.evidence < kAboutAsClear * most, one.range.variable, -one.evidence);
  });
  const ValueRange range = chosen->range;
  open.erase(chosen);
  return range;
}

// One cause, such as darkness, shows in several variables.
class RangeMerger {
 public:
  RangeMerger(std::span<const RatedThing> things, std::span<const Variable> variables)
      : things_(things), variables_(variables) {}

  void offer(const ValueRange& range) {
    const auto repeats = [&](const ValueRange& known) {
      return known.variable == range.variable && known.low <= range.high && range.low <= known.high;
    };
    if (std::ranges::any_of(kept_, repeats)) return;
    const Sample rest(things_, [&](size_t i) {
      return std::ranges::none_of(kept_, [&](const ValueRange& known) { return has(known, i); });
    });
    const Contrast alone = rest.contrast(range, variables_[range.variable]);
    if (kept_.empty() || (alone.matters() && alone.chance() <= kRiskOfRepeat)) {
      kept_.push_back({range});
      return;
    }
    for (WeakRange& known : kept_) {
      if (overlap(known, range) < 0.5 || std::ranges::any_of(known.alike, repeats)) continue;
      known.alike.push_back(range);
      return;
    }
  }

  const std::vector<WeakRange>& kept() const { return kept_; }

 private:
  bool has(const ValueRange& range, size_t thing) const {
    return range.holds(variables_[range.variable].values[thing]);
  }
  // The things in both, over those in either.
  double overlap(const ValueRange& a, const ValueRange& b) const {
    size_t both = 0;
    size_t either = 0;
    for (size_t i = 0; i < things_.size(); ++i) {
      both += has(a, i) && has(b, i) ? 1 : 0;
      either += has(a, i) || has(b, i) ? 1 : 0;
    }
    return ratio(both, either);
  }

  std::span<const RatedThing> things_;
  std::span<const Variable> variables_;
  std::vector<WeakRange> kept_;
};

}  // namespace

std::vector<WeakRange> find_weak_ranges(std::span<const RatedThing> things,
                                        std::span<const Variable> variables, double risk,
                                        uint64_t key, WorkerPool& pool) {
  if (things.empty()) return {};
  std::vector<uint32_t> sides(std::ranges::max(things, {}, &RatedThing::image).image + 1);
  std::iota(sides.begin(), sides.end(), 0);
  Random(key).shuffle(sides);
  const auto half = [&](uint32_t side) {
    return Sample(things, [&](size_t i) { return sides[things[i].image] % 2 == side; });
  };
  const Sample halves[] = {half(0), half(1)};
  const Sample whole(things, [](size_t) { return true; });
  std::vector<Candidate> confirmed;
  for (const int side : {0, 1}) {
    std::vector<std::vector<Candidate>> proposed(variables.size());
    pool.run(variables.size(), [&](int /*worker*/, size_t i) {
      propose(halves[side], variables[i], i, proposed[i]);
    });
    std::vector<Candidate> candidates;
    for (const auto& some : proposed) candidates.insert(candidates.end(), some.begin(), some.end());
    std::vector<ValueRange> ranges = confirm(candidates, halves[1 - side], variables, risk / 2);
    pool.run(ranges.size(), [&](int /*worker*/, size_t i) {
      ranges[i] = placed_by(whole, ranges[i], variables[ranges[i].variable]);
    });
    for (const ValueRange& range : ranges) {
      const Contrast contrast = whole.contrast(range, variables[range.variable]);
      if (contrast.matters()) confirmed.push_back({range, contrast.evidence()});
    }
  }
  RangeMerger merger(things, variables);
  while (!confirmed.empty()) merger.offer(take_clearest(confirmed));
  return merger.kept();
}

}  // namespace nnfuzz
