#include "runtime/crashes.h"

#include <unistd.h>

#include <mutex>
#include <set>

#include "base/hash.h"
#include "base/random.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

struct Crashes {
  std::mutex writing;
  fs::path folder;
  std::set<std::string> known;  // file names
};

Crashes& crashes() {
  static Crashes instance;
  return instance;
}

std::string file_name(uint64_t model, ConstPixels image, bool proven) {
  return fmt::format("{}-{}.png", proven ? "crash" : "suspect",
                     to_hex(split_key(model, hash_bytes(image))));
}

}  // namespace

void keep_crashes_in(const fs::path& folder, bool pass_over) {
  crashes().folder = folder;
  if (!pass_over || !fs::is_directory(folder)) return;
  for (const auto& entry : fs::directory_iterator(folder))
    crashes().known.insert(entry.path().filename());
}

bool is_known_crash(uint64_t model, ConstPixels image) {
  return !crashes().known.empty() && crashes().known.contains(file_name(model, image, true));
}

fs::path keep_crash(uint64_t model, Shape shape, ConstPixels image, bool proven) {
  const std::scoped_lock guard(crashes().writing);
  fs::path& folder = crashes().folder;
  if (folder.empty()) {
    std::string pattern = (fs::temp_directory_path() / "nnfuzz-crashes-XXXXXX").string();
    folder = mkdtemp(pattern.data()) != nullptr ? pattern : "nnfuzz-crashes";
  }
  fs::path file = folder / file_name(model, image, proven);
  write_file(file, encode_png(shape, image));
  return file;
}

}  // namespace nnfuzz
