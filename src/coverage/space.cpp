#include "coverage/space.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "base/console.h"
#include "base/error.h"
#include "coverage/covariances.h"

namespace nnfuzz {

const std::vector<std::string>& criterion_names() {
  static const std::vector<std::string> names{"nc", "kmnc", "nbc", "snac", "tknc", "bknc", kNlc};
  return names;
}

std::vector<std::string> share_criteria() {
  std::vector<std::string> names = criterion_names();
  std::erase(names, kNlc);
  return names;
}

std::string level_text(const std::string& criterion, double level, int decimals) {
  if (criterion != kNlc) return percent(level, decimals);
  return level >= 1000 ? with_commas(std::llround(level)) : fmt::format("{:.4g}", level);
}

Criterion criterion_named(const std::string& name) {
  const auto& names = criterion_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw InputError("'{}' is no criterion; use nc, kmnc, nbc, snac, tknc, bknc or nlc", name);
  }
  return static_cast<Criterion>(found - names.begin());
}

bool needs_profile(const std::vector<std::string>& criteria) {
  return std::ranges::any_of(
      criteria, [](auto& name) { return name == "kmnc" || name == "nbc" || name == "snac"; });
}

FeatureSpace::FeatureSpace(const std::vector<std::string>& criteria, std::vector<int> layer_sizes,
                           CoverageSettings settings)
    : layer_sizes_(std::move(layer_sizes)),
      settings_(settings),
      neurons_(std::reduce(layer_sizes_.begin(), layer_sizes_.end(), size_t{0})) {
  const int widths[] = {1, settings.kmnc_sections, 2 * kDistanceBuckets, kDistanceBuckets, 1, 1, 0};
  for (const std::string& name : criteria) {
    const auto index = static_cast<size_t>(criterion_named(name));
    blocks_[index] = {static_cast<Feature>(size_), static_cast<size_t>(widths[index]), true};
    size_ += neurons_ * widths[index];
  }
  if (size_ > INT_MAX) {
    throw InputError(
        "--kmnc-sections: {} for each of {} neurons is too many; use fewer, or --layers",
        settings.kmnc_sections, neurons_);
  }
  if (has(Criterion::kNlc) && neuron_pairs(layer_sizes_) > kMostNeuronPairs) {
    throw InputError(
        "nlc: the layers have {} pairs of neurons, and the limit is {}; choose narrower layers "
        "with --layers",
        with_commas(neuron_pairs(layer_sizes_)), with_commas(kMostNeuronPairs));
  }
}

double FeatureSpace::covered(const CoverageMap& map, Criterion criterion,
                             std::optional<size_t> layer) const {
  const int* sizes = layer_sizes_.data();
  const size_t width = block(criterion).width;
  const size_t start = first(criterion) + (layer ? std::reduce(sizes, sizes + *layer) * width : 0);
  const size_t length = (layer ? sizes[*layer] : neurons_) * width;
  if (length == 0) return 0;
  if (criterion != Criterion::kNbc && criterion != Criterion::kSnac) {
    return static_cast<double>(map.count(start, length)) / static_cast<double>(length);
  }
  size_t reached = 0;
  for (size_t at = start; at < start + length; at += kDistanceBuckets) {
    reached += map.count(at, kDistanceBuckets) > 0 ? 1 : 0;
  }
  return static_cast<double>(reached * kDistanceBuckets) / static_cast<double>(length);
}

}  // namespace nnfuzz
