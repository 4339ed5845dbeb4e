// Single numbers in stored bytes, little-endian.
#pragma once

#include <bit>
#include <string>
#include <string_view>
#include <type_traits>

namespace nnfuzz {

static_assert(std::endian::native == std::endian::little);

template <typename T>
  requires std::is_arithmetic_v<T> || std::is_enum_v<T>
void put_number(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

// Takes it off the front. Bytes past the end count as zero.
template <typename T>
  requires std::is_arithmetic_v<T> || std::is_enum_v<T>
T take_number(std::string_view& bytes) {
  T value{};
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof(value)));
  return value;
}

}  // namespace nnfuzz
