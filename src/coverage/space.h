// The criteria, and how their features are numbered and counted.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "coverage/map.h"
#include "record/settings.h"

namespace nnfuzz {

enum class Criterion { kNc, kKmnc, kNbc, kSnac, kTknc, kBknc, kNlc };

// It has no features: see covariances.h.
inline constexpr const char* kNlc = "nlc";

// "nc", "kmnc", ... in the order of Criterion.
const std::vector<std::string>& criterion_names();
// DeepHunter's six, which are all but NLC.
std::vector<std::string> share_criteria();
// "42.0%", with so many decimals; or for NLC a number.
std::string level_text(const std::string& criterion, double level, int decimals = 1);
Criterion criterion_named(const std::string& name);
bool needs_profile(const std::vector<std::string>& criteria);

// Past each end of its range a neuron has this many features, by distance in tenths of the range.
// They guide the search further out; for the reported NBC and SNAC any one of them counts.
constexpr int kDistanceBuckets = 11;

// Each criterion has a block of features, in which each neuron has `width` in a row.
class FeatureSpace {
 public:
  // Throws InputError if there would be too many features, or too many covariances.
  FeatureSpace(const std::vector<std::string>& criteria, std::vector<int> layer_sizes,
               CoverageSettings settings);

  size_t size() const { return size_; }
  size_t neurons() const { return neurons_; }
  const std::vector<int>& layer_sizes() const { return layer_sizes_; }
  const CoverageSettings& settings() const { return settings_; }

  bool has(Criterion criterion) const { return block(criterion).measured; }
  Feature first(Criterion criterion) const { return block(criterion).first; }
  bool belongs(Feature feature, Criterion criterion) const {
    return feature - first(criterion) < neurons_ * block(criterion).width;
  }

  // The share of the criterion that the map covers, over all layers or in one.
  double covered(const CoverageMap& map, Criterion criterion,
                 std::optional<size_t> layer = std::nullopt) const;

 private:
  struct Block {
    Feature first = 0;
    size_t width = 0;
    bool measured = false;
  };
  const Block& block(Criterion criterion) const { return blocks_[static_cast<size_t>(criterion)]; }

  std::vector<int> layer_sizes_;
  CoverageSettings settings_;
  size_t neurons_ = 0;
  size_t size_ = 0;
  std::array<Block, 7> blocks_{};
};

inline FeatureSpace feature_space(const SearchSettings& settings) {
  return {settings.criteria, settings.layer_sizes, settings.coverage};
}

}  // namespace nnfuzz
