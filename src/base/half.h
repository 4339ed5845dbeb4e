// IEEE half precision.
#pragma once

#include <cstdint>

namespace nnfuzz {

// Rounds to nearest even.
uint16_t to_half(float value);
float from_half(uint16_t bits);

}  // namespace nnfuzz
