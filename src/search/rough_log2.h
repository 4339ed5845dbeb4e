// For weighing the tries that something has had.
#pragma once

#include <bit>
#include <cstdint>

namespace nnfuzz {

// Within a tenth, and the same on every platform. The count is above zero.
inline float rough_log2(uint32_t count) {
  const int whole = std::bit_width(count) - 1;
  return static_cast<float>(whole - 1) +
         static_cast<float>(count) / static_cast<float>(1U << whole);
}

}  // namespace nnfuzz
