#include "errors/slices.h"

#include "errors/slice_measures.h"
#include "stats/cuts.h"

namespace nnfuzz {
namespace {

// The chance of any slice where errors fall at random, and the share of it that precision has.
constexpr double kRiskOfFalseSlice = 0.05;
constexpr double kShareOfPrecision = 0.2;

// Those that are searched come first, with the copies of an image together. Returns how many they
// are.
size_t list_things(const Census& census, Over over, std::vector<RatedPairing>& things) {
  for (const ReviewedImage& image : census.images) {
    for (const Pairing& one : image.review.pairings) {
      if (is_rated(one, over)) things.push_back({&image, &one});
    }
  }
  std::ranges::stable_sort(things, {}, [](const RatedPairing& one) {
    return std::pair(one.image->adds_nothing, one.image->original);
  });
  return std::ranges::count(things, false,
                            [](const RatedPairing& one) { return one.image->adds_nothing; });
}

void fill_slice(WeakSlice& slice, std::span<const RatedPairing> things, const Variable& variable) {
  std::set<uint32_t> rows;
  for (size_t i = 0; i < things.size(); ++i) {
    const auto [image, pairing] = things[i];
    const bool inside = slice.range.holds(variable.values[i]);
    (inside ? slice.inside : slice.outside).add(*image, pairing->credit);
    if (!inside) continue;
    rows.insert(image->row);
    slice.things.insert(pairing);
  }
  slice.rows.assign(rows.begin(), rows.end());
  slice.rate = slice.inside.estimate();
  slice.rest = slice.outside.estimate();
}

void add_slices(const Census& census, Over over, const std::string& noun, double risk, uint64_t key,
                WorkerPool& pool, std::vector<WeakSlice>& all) {
  std::vector<RatedPairing> things;
  std::vector<RatedThing> searched(list_things(census, over, things));
  for (size_t i = 0; i < searched.size(); ++i)
    searched[i] = {things[i].image->original, things[i].pairing->credit};
  std::vector<SliceMeasure> measures = slice_measures(census, things, over, noun);
  std::vector<Variable> variables;
  variables.reserve(measures.size());
  for (SliceMeasure& measure : measures) variables.push_back(std::move(measure.variable));
  for (const WeakRange& range : find_weak_ranges(searched, variables, risk, key, pool)) {
    WeakSlice described = measures[range.variable].describe(range);
    // Where a model finds less, its usual false reports are a larger share of all.
    if (over == Over::kReported && std::ranges::count(all, described.name, &WeakSlice::name) > 0)
      continue;
    WeakSlice& slice = all.emplace_back(std::move(described));
    slice.over = over;
    for (const ValueRange& other : range.alike) {
      const WeakSlice alike = measures[other.variable].describe(other);
      slice.also.push_back(alike.name);
      if (slice.look != nullptr) continue;
      slice.look = alike.look;
      slice.has_low_look = alike.has_low_look;
    }
    fill_slice(slice, things, variables[range.variable]);
  }
}

// Whether most of the slice's shortfall goes when the things of that class are compared only with
// each other, and so are the rest. Each comparison has Mantel and Haenszel's weight.
bool is_through_class(const Census& census, const WeakSlice& slice, int32_t label) {
  constexpr double kMostLeft = 1.0 / 3;
  Failures parts[2][2];  // by whether they are of the class, and in the slice
  for (const ReviewedImage& image : census.images) {
    for (const Pairing& one : image.review.pairings) {
      if (is_rated(one, Over::kLabelled))
        parts[one.label == label ? 1 : 0][slice.things.contains(&one) ? 1 : 0].add(one.credit);
    }
  }
  double shortfall = 0;
  double weights = 0;
  for (const auto& [outside, inside] : parts) {
    const double weight = ratio(inside.things * outside.things, inside.things + outside.things);
    shortfall += weight * (inside.rate() - outside.rate());
    weights += weight;
  }
  return shortfall < kMostLeft * weights * (slice.rest.value - slice.rate.value);
}

}  // namespace

bool WeakSlice::has(const ReviewedImage& image, const Pairing& one) const {
  if (one.rated) return things.contains(&one);
  return std::ranges::any_of(image.review.pairings, [&](const Pairing& other) {
    return (other.label == one.label || other.label == one.predicted) && things.contains(&other);
  });
}

std::vector<WeakSlice> find_slices(const Census& census, const ClassStudy& classes,
                                   const TaskWords& words, uint64_t key, WorkerPool& pool) {
  const double share = census.has_threshold() ? kShareOfPrecision : 0;
  std::vector<WeakSlice> all;
  add_slices(census, Over::kLabelled, words.object, (1 - share) * kRiskOfFalseSlice, key, pool,
             all);
  for (WeakSlice& slice : all) {
    const auto weak = std::ranges::find_if(classes.classes, [&](const ClassErrors& one) {
      return one.is_surely_weak && is_through_class(census, slice, one.label);
    });
    if (weak != classes.classes.end()) slice.through_class = weak->label;
  }
  if (share > 0)
    add_slices(census, Over::kReported, words.object, share * kRiskOfFalseSlice, key, pool, all);
  std::ranges::stable_sort(all, {}, [](const WeakSlice& slice) { return slice.rate.value; });
  return all;
}

}  // namespace nnfuzz
