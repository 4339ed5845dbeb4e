// Splittable random keys, and a small generator that gives the same numbers on every platform.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace nnfuzz {

// The SplitMix64 finaliser: a bijection that spreads every input bit over the output.
constexpr uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

// An independent key for each (key, branches...) path.
template <typename... Branches>
constexpr uint64_t split_key(uint64_t key, Branches... branches) {
  ((key = scramble(scramble(key + 0x9e3779b97f4a7c15ULL) + static_cast<uint64_t>(branches))), ...);
  return key;
}

class Random {
 public:
  explicit constexpr Random(uint64_t key) : state_(key) {}

  constexpr uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15ULL); }
  // Uniform in [0, count), for a count under 2^32.
  constexpr uint32_t below(uint64_t count) { return ((next() >> 32) * count) >> 32; }
  // Uniform in [low, high].
  constexpr int between(int low, int high) { return low + static_cast<int>(below(high - low + 1)); }
  // Uniform in [0, 1).
  constexpr double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  constexpr bool chance(double probability) { return unit() < probability; }
  // Close to standard normal: a sum of twelve uniform numbers, so no maths library is involved.
  constexpr float normal() {
    int sum = 0;
    for (int draw = 0; draw < 2; ++draw) {
      uint64_t bits = next();
      for (int part = 0; part < 6; ++part, bits >>= 10) sum += static_cast<int>(bits & 1023);
    }
    return static_cast<float>(sum - 6138) / 1024.0F;
  }

  template <typename T>
  void shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  uint64_t state_;
};

}  // namespace nnfuzz
