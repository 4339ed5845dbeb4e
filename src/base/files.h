// Whole-file reads and writes, with errors that name the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include "base/outputs.h"

namespace nnfuzz {

namespace fs = std::filesystem;

inline std::span<const uint8_t> as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Throws InputError unless `path` is a regular file that can be read, and protects it as an input.
void require_file(const fs::path& path);
// Throws InputError for a file larger than `limit` bytes.
std::string read_file(const fs::path& path, uint64_t limit = uint64_t{1} << 31);

// `write` fills a temporary file, which then takes the place of `path`: a failure or a crash leaves
// the old file whole. Makes missing parent folders. Throws InputError for an input.
void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write);
void write_file(const fs::path& path, std::string_view bytes);

}  // namespace nnfuzz
