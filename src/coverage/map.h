// All coverage is integer features, and a coverage map is the set of those seen.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace nnfuzz {

using Feature = uint32_t;

class CoverageMap {
 public:
  explicit CoverageMap(size_t features = 0) : words_((features + 31) / 32) {}
  // From another's bytes().
  CoverageMap(size_t features, std::string_view bytes) : CoverageMap(features) { unite(bytes); }

  bool has(Feature feature) const { return ((words_[feature / 32] >> (feature % 32)) & 1) != 0; }
  // Whether it was new.
  bool add(Feature feature) {
    if (has(feature)) return false;
    words_[feature / 32] |= 1U << (feature % 32);
    return true;
  }
  // How many of [first, first + length) it has.
  size_t count(size_t first, size_t length) const;
  const uint32_t* words() const { return words_.data(); }

  std::string_view bytes() const;
  // Adds every feature of another map's bytes(), which has the same size.
  void unite(std::string_view bytes);

 private:
  std::vector<uint32_t> words_;
};

}  // namespace nnfuzz
