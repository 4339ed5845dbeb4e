#include "coverage/criteria.h"

#include <algorithm>
#include <cfloat>

#include "coverage/scaling.h"
#include "coverage/scans.h"

namespace nnfuzz {
namespace {

void offer(Feature feature, const CoverageMap& known, std::vector<Feature>& found) {
  if (!known.has(feature)) found.push_back(feature);
}

void find_ranked(std::span<const float> values, bool highest, size_t k, Feature first,
                 const CoverageMap& known, std::vector<Feature>& found) {
  if (known.count(first, values.size()) == values.size()) return;
  const float bar = kth_value(values, k, highest);
  size_t ties = k - count_beyond(values, bar, highest);
  for (size_t i = 0; i < values.size(); ++i) {
    if (highest ? values[i] >= bar : values[i] <= bar) {
      if (values[i] == bar && ties == 0) continue;
      ties -= values[i] == bar ? 1 : 0;
      offer(first + i, known, found);
    }
  }
}

}  // namespace

Criteria::Criteria(FeatureSpace space, const Profile& profile)
    : space_(std::move(space)), min_(profile.min), max_(profile.max) {
  for (size_t i = 0; i < min_.size(); ++i) {
    const double range = static_cast<double>(max_[i]) - min_[i];
    const double scale = range > 0 ? space_.settings().kmnc_sections / range : 0;
    sections_per_unit_.push_back(static_cast<float>(std::min<double>(scale, FLT_MAX)));
  }
}

void Criteria::find_new(std::span<const float> neurons, const CoverageMap& known,
                        std::vector<Feature>& found) const {
  const Ranges ranges{min_.data(), max_.data(), sections_per_unit_.data()};
  if (space_.has(Criterion::kKmnc)) {
    find_new_sections(neurons, ranges, space_.settings().kmnc_sections,
                      space_.first(Criterion::kKmnc), known, found);
  }
  if (space_.has(Criterion::kNbc) || space_.has(Criterion::kSnac)) {
    for (size_t i = next_outside(neurons, ranges, 0); i < neurons.size();
         i = next_outside(neurons, ranges, i + 1)) {
      find_outside(neurons[i], i, known, found);
    }
  }
  Feature first = 0;
  for (const int size : space_.layer_sizes()) {
    find_in_layer(neurons.subspan(first, size), first, known, found);
    first += size;
  }
}

void Criteria::find_in_layer(std::span<const float> values, Feature neuron,
                             const CoverageMap& known, std::vector<Feature>& found) const {
  const Feature first = space_.first(Criterion::kNc) + neuron;
  if (space_.has(Criterion::kNc) && known.count(first, values.size()) < values.size()) {
    const float low = kth_value(values, 1, false);
    const float high = kth_value(values, 1, true);
    const auto threshold = static_cast<float>(space_.settings().nc_threshold);
    for (size_t i = 0; i < values.size(); ++i) {
      if (!known.has(first + i) && scaled_value(values[i], low, high) > threshold) {
        found.push_back(first + i);
      }
    }
  }
  for (const Criterion criterion : {Criterion::kTknc, Criterion::kBknc}) {
    if (!space_.has(criterion)) continue;
    find_ranked(values, criterion == Criterion::kTknc, space_.settings().top_k,
                space_.first(criterion) + neuron, known, found);
  }
}

void Criteria::find_outside(float value, Feature neuron, const CoverageMap& known,
                            std::vector<Feature>& found) const {
  const bool above = value > max_[neuron];
  const float distance = above ? value - max_[neuron] : min_[neuron] - value;
  const float range = max_[neuron] > min_[neuron] ? max_[neuron] - min_[neuron] : 1;
  constexpr float kLast = kDistanceBuckets - 1;
  const auto bucket = static_cast<Feature>(std::min(kLast, distance / range * kLast));
  if (space_.has(Criterion::kNbc)) {
    const Feature side = 2 * neuron + (above ? 1 : 0);
    offer(space_.first(Criterion::kNbc) + side * kDistanceBuckets + bucket, known, found);
  }
  if (above && space_.has(Criterion::kSnac)) {
    offer(space_.first(Criterion::kSnac) + neuron * kDistanceBuckets + bucket, known, found);
  }
}

}  // namespace nnfuzz
