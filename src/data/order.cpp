#include "data/order.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/random.h"

namespace nnfuzz {

std::vector<uint32_t> stratified_order(std::span<const int32_t> labels, uint64_t key) {
  std::map<int32_t, std::vector<uint32_t>> classes;
  for (uint32_t i = 0; i < labels.size(); ++i) classes[labels[i]].push_back(i);
  Random random(key);
  std::vector<std::pair<double, uint32_t>> placed;
  placed.reserve(labels.size());
  for (auto& [label, members] : classes) {
    random.shuffle(members);
    for (size_t rank = 0; rank < members.size(); ++rank) {
      placed.emplace_back((rank + random.unit()) / members.size(), members[rank]);
    }
  }
  std::ranges::sort(placed);
  std::vector<uint32_t> order;
  order.reserve(placed.size());
  for (const auto& [place, member] : placed) order.push_back(member);
  return order;
}

std::vector<uint32_t> spread_rows(size_t rows, size_t count, std::span<const int32_t> labels) {
  // The key is fixed, so that runs with different random seeds take the same rows and can merge.
  constexpr uint64_t kKey = 0;
  std::vector<uint32_t> chosen(count);
  Random random(kKey);
  std::set<int32_t> met;
  for (size_t i = 0; i < count; ++i) {
    if (labels.empty()) {
      const size_t first = i * rows / count;
      chosen[i] = first + random.below((i + 1) * rows / count - first);
    } else {
      chosen[i] = i * (rows - 1) / std::max<size_t>(count - 1, 1);
      met.insert(labels[chosen[i]]);
    }
  }
  if (met.size() >= std::min(count, std::set(labels.begin(), labels.end()).size())) return chosen;
  chosen = stratified_order(labels, kKey);
  chosen.resize(count);
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace nnfuzz
