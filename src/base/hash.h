// Content hashes (XXH3, 64 bits). They are stored in runs, so they never change.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace nnfuzz {

uint64_t hash_bytes(std::span<const uint8_t> bytes);
uint64_t hash_text(std::string_view text);
uint64_t hash_file(const std::filesystem::path& path);
// Sixteen hexadecimal digits.
std::string to_hex(uint64_t hash);

}  // namespace nnfuzz
