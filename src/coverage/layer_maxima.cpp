#include "coverage/layer_maxima.h"

#include <algorithm>
#include "coverage/scans.h"

namespace nnfuzz {

LayerMaxima::LayerMaxima(const Criteria& criteria, Headroom stored)
    : headroom_(std::move(stored)), bars_(criteria.max().size()), floor_(bars_.size(), -INFINITY) {
  if (bars_.empty()) return;
  headroom_.resize(criteria.space().layer_sizes().size());
  size_t first = 0;
  for (const int size : criteria.space().layer_sizes()) {
    headroom_[ends_.size()].profiled = std::ranges::max(criteria.max().subspan(first, size));
    ends_.push_back(first += size);
    set_bar(ends_.size() - 1);
  }
}

void LayerMaxima::set_bar(size_t layer) {
  const size_t first = layer > 0 ? ends_[layer - 1] : 0;
  std::fill_n(&bars_[first], ends_[layer] - first, headroom_[layer].value);
}

void LayerMaxima::find_higher(std::span<const float> neurons, std::vector<Approach>& found) const {
  if (bars_.empty()) return;
  const Ranges ranges{floor_.data(), bars_.data(), nullptr};
  for (size_t i = next_outside(neurons, ranges, 0); i < neurons.size();) {
    const auto end = std::ranges::upper_bound(ends_, i);
    const float value = kth_value(neurons.subspan(i, *end - i), 1, true);
    if (std::isfinite(value)) found.emplace_back(end - ends_.begin(), value);
    i = next_outside(neurons, ranges, *end);
  }
}

void LayerMaxima::take(const Approach& higher, int64_t seed, const Recipe& recipe) {
  LayerHigh& high = headroom_[higher.goal];
  if (higher.value <= high.value) return;
  high = {higher.value, high.profiled, seed, recipe};
  set_bar(higher.goal);
}

}  // namespace nnfuzz
