#include "runtime/ort/byte_sums.h"

#include <algorithm>
#include <numeric>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/ort/byte_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace nnfuzz::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Adds up `rows` rows of `width` bytes, a multiple of any vector's lanes.
void column_sums(const uint8_t* bytes, size_t width, size_t rows, uint8_t flip, uint16_t* sums) {
  const hn::ScalableTag<uint16_t> d;
  const auto mask = hn::Set(d, flip);
  const auto at = [&](size_t i) HWY_ATTR {
    return hn::Xor(hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, decltype(d)>(), bytes + i)),
                   mask);
  };
  for (; rows >= 4; rows -= 4, bytes += 4 * width) {
    for (size_t i = 0; i < width; i += hn::Lanes(d)) {
      const auto four =
          hn::Add(hn::Add(at(i), at(i + width)), hn::Add(at(i + 2 * width), at(i + 3 * width)));
      hn::StoreU(hn::Add(hn::LoadU(d, sums + i), four), d, sums + i);
    }
  }
  for (; rows > 0; --rows, bytes += width) {
    for (size_t i = 0; i < width; i += hn::Lanes(d))
      hn::StoreU(hn::Add(hn::LoadU(d, sums + i), at(i)), d, sums + i);
  }
}

}  // namespace nnfuzz::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnfuzz {

HWY_EXPORT(column_sums);

void add_by_feature(std::span<const uint8_t> bytes, uint8_t flip, std::span<int64_t> totals) {
  constexpr size_t kWholeVectors = 64;
  constexpr size_t kMostRows = 256;  // a uint16 holds the sum of this many bytes
  const size_t width = std::lcm(totals.size(), kWholeVectors);
  const auto fold = [&](const auto& values, uint8_t mask) {
    for (size_t first = 0; first < values.size(); first += totals.size()) {
      for (size_t i = 0; i < totals.size(); ++i) totals[i] += values[first + i] ^ mask;
    }
  };
  thread_local std::vector<uint16_t> sums;
  while (bytes.size() >= width) {
    const size_t rows = std::min(bytes.size() / width, kMostRows);
    sums.assign(width, 0);
    HWY_DYNAMIC_DISPATCH(column_sums)(bytes.data(), width, rows, flip, sums.data());
    fold(sums, 0);
    bytes = bytes.subspan(rows * width);
  }
  fold(bytes, flip);
}

}  // namespace nnfuzz
#endif
