// A set of image hashes in one flat array: eight bytes a slot, and no allocation but to double.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace nnfuzz {

class HashSet {
 public:
  size_t size() const { return size_; }

  // Whether it was new.
  bool insert(uint64_t hash) {
    if (hash == 0) hash = 1;  // zero marks an empty slot
    if (4 * size_ >= 3 * slots_.size()) grow();
    uint64_t& slot = find(hash);
    if (slot == hash) return false;
    slot = hash;
    ++size_;
    return true;
  }

 private:
  uint64_t& find(uint64_t hash) {
    const size_t mask = slots_.size() - 1;
    size_t index = hash & mask;
    while (slots_[index] != 0 && slots_[index] != hash) index = (index + 1) & mask;
    return slots_[index];
  }

  void grow() {
    for (const uint64_t hash : std::exchange(slots_, std::vector<uint64_t>(2 * slots_.size()))) {
      if (hash != 0) find(hash) = hash;
    }
  }

  std::vector<uint64_t> slots_ = std::vector<uint64_t>(1024);
  size_t size_ = 0;
};

}  // namespace nnfuzz
