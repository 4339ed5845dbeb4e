#include "base/half.h"

#include <bit>
#include <cmath>
#include <limits>

namespace nnfuzz {

uint16_t to_half(float value) {
  const auto sign = static_cast<uint16_t>(std::signbit(value) ? 0x8000 : 0);
  const float size = std::fabs(value);
  if (std::isnan(value)) return sign | 0x7e00;
  if (size >= 65520.0F) return sign | 0x7c00;
  if (size < 0x1p-14F) return sign | static_cast<uint16_t>(std::nearbyint(size * 0x1p24F));
  const uint32_t bits = std::bit_cast<uint32_t>(size) - (112U << 23);
  return sign | static_cast<uint16_t>((bits + 0xfff + ((bits >> 13) & 1)) >> 13);
}

float from_half(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  float size = exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                             : std::ldexp(static_cast<float>(fraction + 1024), exponent - 25);
  if (exponent == 31) {
    size = fraction == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
  }
  return (bits & 0x8000) != 0 ? -size : size;
}

}  // namespace nnfuzz
