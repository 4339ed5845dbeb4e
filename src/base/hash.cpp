#include "base/hash.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <fstream>
#include <vector>

#include "base/error.h"
#include "base/file_facts.h"
#include "base/files.h"
#include "base/memo.h"

namespace nnfuzz {
namespace {

std::string key_of_hash(const fs::path& path) { return "hash of " + fs::absolute(path).string(); }

}  // namespace

uint64_t hash_bytes(std::span<const uint8_t> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

uint64_t hash_text(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

uint64_t hash_file(const std::filesystem::path& path) {
  require_file(path);
  if (const auto known = recalled(key_of_hash(path)))
    return *std::static_pointer_cast<const uint64_t>(known);
  std::ifstream file(path, std::ios::binary);
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  std::vector<char> block(1 << 16);
  do {
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    XXH3_64bits_update(&state, block.data(), file.gcount());
  } while (file);
  if (!file.eof()) throw IoError("{}: reading failed; check the disk", path.string());
  return XXH3_64bits_digest(&state);
}

void keep_file_hash(const fs::path& path, uint64_t hash) {
  Console silent = Console::silent();
  remembered_untyped(key_of_hash(path), silent, [&] { return std::make_shared<uint64_t>(hash); });
}

std::string to_hex(uint64_t hash) { return fmt::format("{:016x}", hash); }

}  // namespace nnfuzz
