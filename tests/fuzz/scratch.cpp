#include <unistd.h>

#include <fstream>

#include "base/files.h"
#include "image/codec.h"
#include "targets.h"

namespace nnfuzz::fuzz {
namespace {

class Scratch {
 public:
  Scratch() {
    const std::string png = encode_png({1, 1, 1}, std::array<uint8_t, 1>{});
    for (const char* name : {"a.png", "images/b.png", "c"}) write_file(path_ / name, png);
  }
  ~Scratch() { fs::remove_all(path_); }

  // In place, since nnfuzz remembers each file that it has read, and millions would fill memory.
  fs::path put(const char* name, std::string_view bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  fs::path path_ = fs::temp_directory_path() / fmt::format("nnfuzz-fuzz-{}", getpid());
};

}  // namespace

fs::path saved(const char* name, std::string_view bytes) {
  static const Scratch scratch;
  return scratch.put(name, bytes);
}

}  // namespace nnfuzz::fuzz
