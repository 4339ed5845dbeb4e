// Sorting by a key that is slow to compute.
#pragma once

#include <map>
#include <vector>

namespace nnfuzz {

// Stable, and it computes each item's key once.
template <typename Item>
void sort_by_key(std::vector<Item>& items, const auto& key_of) {
  std::multimap<decltype(key_of(items[0])), Item> sorted;
  for (Item& item : items) {
    auto key = key_of(item);
    sorted.emplace(std::move(key), std::move(item));
  }
  items.clear();
  for (auto& entry : sorted) items.push_back(std::move(entry.second));
}

}  // namespace nnfuzz
