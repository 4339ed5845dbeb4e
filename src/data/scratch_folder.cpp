#include "data/scratch_folder.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/files.h"

namespace nnfuzz {
namespace {

// In a session of its own, so that a signal to the program's group spares it. Zero if it fails.
pid_t start_sweeper(const std::string& folder, int lifeline) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, lifeline, STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const std::array<const char*, 6> words{
      "sh", "-c", R"(read -r line; command -p rm -rf -- "$1")", "sh", folder.c_str(), nullptr};
  pid_t sweeper = 0;
  const int failure = posix_spawn(&sweeper, "/bin/sh", &files, &attributes,
                                  const_cast<char* const*>(words.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return failure == 0 ? sweeper : 0;
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::error_code error;
  std::string folder = fs::absolute(fs::temp_directory_path(error) / "nnfuzz-XXXXXX").string();
  if (error || mkdtemp(folder.data()) == nullptr)
    throw IoError("TMPDIR: no temporary folder can be made there ({}); set it to another folder",
                  std::strerror(error ? error.value() : errno));
  path_ = fs::canonical(folder);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  sweeper_ = start_sweeper(path_.string(), ends[0]);
  close(ends[0]);
  lifeline_ = ends[1];
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  close(lifeline_);
  if (sweeper_ != 0) waitpid(sweeper_, nullptr, 0);
}

}  // namespace nnfuzz
