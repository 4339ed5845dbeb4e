#include "coverage/map.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

namespace nnfuzz {

size_t CoverageMap::count(size_t first, size_t length) const {
  size_t total = 0;
  for (const size_t end = first + length; first < end;) {
    if (first % 32 == 0 && end - first >= 64) {
      total += std::popcount(uint64_t{words_[first / 32]} << 32 | words_[first / 32 + 1]);
      first += 64;
      continue;
    }
    const size_t bits = std::min(32 - first % 32, end - first);
    total += std::popcount((words_[first / 32] >> (first % 32)) << (32 - bits));
    first += bits;
  }
  return total;
}

std::string_view CoverageMap::bytes() const {
  return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(uint32_t)};
}

void CoverageMap::unite(std::string_view bytes) {
  if (bytes.size() != words_.size() * sizeof(uint32_t)) {
    throw std::logic_error("uniting coverage maps of different sizes");
  }
  for (size_t i = 0; i < words_.size(); ++i) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[i * sizeof(word)], sizeof(word));
    words_[i] |= word;
  }
}

}  // namespace nnfuzz
