// A temporary folder that is removed however the program ends.
#pragma once

#include <sys/types.h>
#include <filesystem>

namespace nnfuzz {

// A small process waits for this one to end, and removes the folder even after a kill or a crash.
class ScratchFolder {
 public:
  // Throws IoError.
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int lifeline_ = -1;  // a pipe to that process, which acts when it closes
  pid_t sweeper_ = 0;
};

}  // namespace nnfuzz
