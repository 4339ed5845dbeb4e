// What the readers of whole files and of blocks share.
#pragma once

#include <cstdint>
#include <filesystem>

namespace nnfuzz {

// A file within this is read and checked even after Ctrl-C, since a run's report may need it.
constexpr uint64_t kShortFileBytes = uint64_t{1} << 22;

// Of a file to be read. Throws InputError as require_file does, or if it has over `limit` bytes.
uint64_t size_within(const std::filesystem::path& path, uint64_t limit);

// hash_file gives this for the file until the MemoScope ends.
void keep_file_hash(const std::filesystem::path& path, uint64_t hash);

}  // namespace nnfuzz
