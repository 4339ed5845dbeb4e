#include "coverage/goals.h"

#include <algorithm>
#include <cmath>
#include "coverage/scans.h"

namespace nnfuzz {
namespace {

// A search cannot aim at one section in a thousand, so it aims at the emptiest of these bands.
constexpr int kBands = 20;
// A goal that is covered waits behind those that are this far off.
constexpr float kCoveredDistance = 0.5F;

bool is_of_layers(Aim aim) { return aim == Aim::kHighest || aim == Aim::kLowest; }

Criterion criterion_of(Aim aim) {
  return aim == Aim::kActive ? Criterion::kNc
         : aim == Aim::kTop  ? Criterion::kTknc
                             : Criterion::kBknc;
}

}  // namespace

std::vector<Aim> aims_for(const std::vector<std::string>& criteria, bool layers) {
  const auto has = [&](const char* name) { return std::ranges::count(criteria, name) > 0; };
  std::vector<Aim> aims;
  if (has("snac") || has("nbc")) aims.push_back(Aim::kAbove);
  if (has("nbc")) aims.push_back(Aim::kBelow);
  if (has("kmnc")) aims.push_back(Aim::kSections);
  if (has("nc")) aims.push_back(Aim::kActive);
  if (has("tknc")) aims.push_back(Aim::kTop);
  if (has("bknc")) aims.push_back(Aim::kBottom);
  if (layers) aims.insert(aims.end(), {Aim::kHighest, Aim::kLowest});
  return aims;
}

CoverageGoals::CoverageGoals(const std::vector<Aim>& aims, const Criteria& criteria,
                             const CoverageMap& covered)
    : criteria_(&criteria),
      covered_(&covered),
      bands_(std::min(kBands, criteria.space().settings().kmnc_sections)) {
  const FeatureSpace& space = criteria.space();
  for (const Aim aim : aims) {
    const size_t count = is_of_layers(aim) ? space.layer_sizes().size() : space.neurons();
    groups_.emplace_back(aim, values_.size(), count);
    values_.resize(values_.size() + count, -INFINITY);
    if (aim == Aim::kSections) emptiness_.resize(count * bands_);
  }
  nearness_ = values_;
  for (size_t i = 0; i < criteria.min().size(); ++i) {
    const float range = criteria.max()[i] - criteria.min()[i];
    per_range_.push_back(range > 1e-30F ? 1 / range : 1);
  }
}

void CoverageGoals::refresh() {
  const size_t sections = criteria_->space().settings().kmnc_sections;
  for (size_t i = 0; i < emptiness_.size(); ++i) {
    const size_t first = i * sections / bands_;
    const size_t length = (i + 1) * sections / bands_ - first;
    const size_t full = covered_->count(criteria_->space().first(Criterion::kKmnc) + first, length);
    emptiness_[i] = 1 - static_cast<float>(full) / static_cast<float>(length);
  }
  for (const Group& group : groups_) {
    for (uint32_t goal = group.first; goal < group.first + group.count; ++goal)
      nearness_[goal] = nearness(group, goal, values_[goal]);
  }
}

float CoverageGoals::nearness(const Group& group, uint32_t goal, float value) const {
  if (group.aim != Aim::kSections) return value;
  if (!(value > 0 && value < 1)) return -INFINITY;
  const auto band = static_cast<size_t>(value * static_cast<float>(bands_));
  return emptiness_[(goal - group.first) * bands_ + std::min(band, bands_ - 1)];
}

void CoverageGoals::measure(Aim aim, std::span<const float> neurons,
                            std::span<float> values) const {
  if (aim == Aim::kAbove || aim == Aim::kBelow || aim == Aim::kSections) {
    const std::span<const float> from = aim == Aim::kAbove ? criteria_->max() : criteria_->min();
    const float sign = aim == Aim::kBelow ? -1 : 1;
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = (neurons[i] - from[i]) * per_range_[i] * sign;
    return;
  }
  const CoverageSettings& settings = criteria_->space().settings();
  float* out = values.data();
  for (const int size : criteria_->space().layer_sizes()) {
    const std::span<const float> layer = neurons.first(size);
    neurons = neurons.subspan(size);
    if (is_of_layers(aim)) {
      *out++ = aim == Aim::kHighest ? kth_value(layer, 1, true) : -kth_value(layer, 1, false);
      continue;
    }
    const float low = kth_value(layer, 1, false);
    const float spread = kth_value(layer, 1, true) - low;
    const float bar = aim == Aim::kActive ? low + static_cast<float>(settings.nc_threshold) * spread
                                          : kth_value(layer, settings.top_k, aim == Aim::kTop);
    const float scale = (aim == Aim::kBottom ? -1.0F : 1.0F) / spread;
    // A neuron that is silent tells nothing of how near it is to firing.
    for (const float value : layer) *out++ = value == 0 ? -INFINITY : (value - bar) * scale;
  }
}

void CoverageGoals::find_approaches(std::span<const float> neurons, bool passes,
                                    std::vector<Approach>& found) const {
  thread_local std::vector<float> values;
  for (const Group& group : groups_) {
    if (!passes && !is_of_layers(group.aim)) continue;
    values.resize(group.count);
    measure(group.aim, neurons, values);
    for (uint32_t i = 0, goal = group.first; i < group.count; ++i, ++goal) {
      if (nearness(group, goal, values[i]) > nearness_[goal] && std::isfinite(values[i]))
        found.push_back({goal, values[i]});
    }
  }
}

const CoverageGoals::Group& CoverageGoals::group_of(uint32_t goal) const {
  return *std::prev(std::ranges::upper_bound(groups_, goal, {}, &Group::first));
}

std::optional<CoverageGoals::Drive> CoverageGoals::drive(uint32_t goal) const {
  const Group& group = group_of(goal);
  if (is_of_layers(group.aim)) return std::nullopt;
  // A range's emptiest sections are at its ends.
  const bool down = group.aim == Aim::kBelow || group.aim == Aim::kBottom ||
                    (group.aim == Aim::kSections && values_[goal] < 0.5F);
  return Drive{goal - group.first, !down};
}

float CoverageGoals::take(const Approach& approach) {
  const auto [goal, value] = approach;
  const float near = nearness(group_of(goal), goal, value);
  const float gain = near - nearness_[goal];
  if (gain > 0) {
    values_[goal] = value;
    nearness_[goal] = near;
  }
  return gain;
}

std::optional<float> CoverageGoals::distance(const Group& group, uint32_t goal) const {
  const float near = nearness_[goal];
  // At exactly its bound, a neuron is held there by its activation.
  if (!std::isfinite(near) || near == 0) return std::nullopt;
  switch (group.aim) {
    case Aim::kAbove:
    case Aim::kBelow:
      return near < 0 ? -near : kCoveredDistance;
    case Aim::kSections:
      return 1 - near;
    case Aim::kHighest:
    case Aim::kLowest:
      return near > 0 ? std::optional(0.0F) : std::nullopt;
    default:
      const Feature feature =
          criteria_->space().first(criterion_of(group.aim)) + goal - group.first;
      return covered_->has(feature) ? std::nullopt : std::optional(-near);
  }
}

}  // namespace nnfuzz
