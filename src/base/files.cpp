#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "base/error.h"
#include "base/file_facts.h"

namespace nnfuzz {

namespace {

void flush_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

void require_file(const fs::path& path) {
  std::error_code error;
  const auto status = fs::status(path, error);
  if (!fs::exists(status)) throw InputError("{}: no such file; check the path", path.string());
  if (!fs::is_regular_file(status)) {
    throw InputError("{}: is {}; name a file", path.string(),
                     fs::is_directory(status) ? "a folder" : "not a regular file");
  }
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError("{}: permission denied; make the file readable", path.string());
  }
  protect_input(path);
}

uint64_t size_within(const fs::path& path, uint64_t limit) {
  require_file(path);
  const uint64_t size = fs::file_size(path);
  if (size > limit) {
    throw InputError("{}: is {} MiB, over the limit of {} MiB for such a file; check the path",
                     path.string(), size >> 20, limit >> 20);
  }
  return size;
}

std::string read_file(const fs::path& path, uint64_t limit) {
  const uint64_t size = size_within(path, limit);
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw IoError("{}: reading failed; check the disk", path.string());
  }
  return bytes;
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  require_replaceable(path);
  std::error_code ignored;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), ignored);
  const fs::path temporary = fmt::format("{}.{}.partial", path.string(), getpid());
  try {
    write(temporary);
    // Or a power cut could keep the new name and not the new bytes.
    if (fs::exists(path)) flush_to_disk(temporary);
    adopt_output(temporary);
    fs::rename(temporary, path);
  } catch (...) {
    fs::remove(temporary, ignored);
    throw;
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  replace_file(path, [&](const fs::path& temporary) {
    std::FILE* file = std::fopen(temporary.c_str(), "wb");
    bool written = file != nullptr;
    if (written) {
      written = bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1;
      written = std::fclose(file) == 0 && written;
    }
    if (!written) {
      throw IoError("{}: cannot write it ({}); free some space or write elsewhere", path.string(),
                    std::strerror(errno));
    }
  });
}

}  // namespace nnfuzz
