// Sums of interleaved bytes, with SIMD.
#pragma once

#include <cstdint>
#include <span>

namespace nnfuzz {

// Adds bytes[i] ^ flip to totals[i % totals.size()]. The one size is a multiple of the other.
void add_by_feature(std::span<const uint8_t> bytes, uint8_t flip, std::span<int64_t> totals);

}  // namespace nnfuzz
