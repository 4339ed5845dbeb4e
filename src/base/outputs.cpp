#include "base/outputs.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <ranges>
#include <set>

#include "base/error.h"
#include "base/hash.h"

namespace nnfuzz {
namespace {

constexpr std::string_view kLockName = ".nnfuzz-lock";

using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> id_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

struct Registry {
  std::mutex mutex;
  std::map<FileId, fs::path> inputs;
  std::set<std::string> input_paths;  // links too
  std::map<FileId, fs::path> claimed;
  std::set<FileId> own;
  std::map<FileId, fs::path> locks;
  std::vector<fs::path> made_folders;  // outermost first

  // The system lets go of the locks when the process ends, however it does.
  ~Registry() {
    for (const auto& [id, file] : locks) unlink(file.c_str());
    for (const fs::path& folder : std::views::reverse(made_folders)) rmdir(folder.c_str());
  }
};

Registry& registry() {
  static Registry instance;
  return instance;
}

[[noreturn]] void refuse_input(const fs::path& output, const fs::path& input) {
  const bool same = fs::absolute(output).lexically_normal() == input.lexically_normal();
  throw InputError(
      "{}: is {}an input of this command or its run, and not even --force replaces one; write "
      "elsewhere",
      output.string(), same ? "" : input.string() + ", ");
}

void make_folders(const fs::path& folder, const fs::path& output) {
  std::vector<fs::path> missing;
  fs::path outer = folder;
  for (; !id_of(outer); outer = outer.parent_path()) missing.push_back(outer);
  std::error_code error;
  if (fs::is_directory(outer) && access(outer.c_str(), W_OK) == 0) {
    fs::create_directories(folder, error);
    std::ranges::reverse_copy(missing, std::back_inserter(registry().made_folders));
    if (!error) return;
  }
  throw InputError("{}: cannot be created, since {} is not a writable folder; write elsewhere",
                   output.string(), outer.string());
}

// A file of its own, since the output may not exist yet, and NFS locks only what is open to write.
void lock(const fs::path& file, const fs::path& output) {
  const std::scoped_lock guard(registry().mutex);
  if (const auto id = id_of(file); id && registry().locks.contains(*id)) return;
  while (true) {
    make_folders(file.parent_path(), output);
    const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0) {
      throw IoError("{}: cannot be created ({}); free some space or write elsewhere",
                    output.string(), std::strerror(errno));
    }
    // Some network file systems have no locks; that is no reason to refuse.
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor);
      throw InputError("{}: is in use by another nnfuzz process; wait for it, or write elsewhere",
                       output.string());
    }
    // Its last holder may have removed it between the opening and the locking.
    struct stat held{};
    fstat(descriptor, &held);
    if (const FileId id{held.st_dev, held.st_ino}; id_of(file) == id) {
      registry().locks[id] = file;
      return;
    }
    close(descriptor);
  }
}

}  // namespace

void protect_input(const fs::path& path) {
  const auto id = id_of(path);
  Registry& all = registry();
  const std::scoped_lock guard(all.mutex);
  if (!id) return;
  if (all.claimed.contains(*id) && !all.own.contains(*id))
    refuse_input(all.claimed[*id], fs::absolute(path));
  all.inputs.emplace(*id, *all.input_paths.insert(fs::absolute(path).string()).first);
}

std::vector<std::string> protected_inputs() {
  const std::scoped_lock guard(registry().mutex);
  return {registry().input_paths.begin(), registry().input_paths.end()};
}

void adopt_output(const fs::path& path) {
  const auto id = id_of(path);
  if (!id) return;
  const std::scoped_lock guard(registry().mutex);
  registry().own.insert(*id);
}

void require_replaceable(const fs::path& path) {
  const auto id = id_of(path);
  Registry& all = registry();
  const std::scoped_lock guard(all.mutex);
  if (id && all.inputs.contains(*id) && !all.own.contains(*id)) refuse_input(path, all.inputs[*id]);
}

void claim_output_file(const fs::path& path, bool force) {
  if (fs::is_directory(path) || !path.has_filename()) {
    throw InputError("{}: is a folder; name a file", path.string());
  }
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    throw InputError("{}: is not a regular file; name a file", path.string());
  }
  require_replaceable(path);
  const std::string name = to_hex(hash_text(path.filename().string()));
  lock(fs::absolute(path).parent_path() / fmt::format("{}-{}", kLockName, name), path);
  const auto id = id_of(path);
  if (!id) return;
  if (!force) {
    throw InputError("{}: already exists; choose another name, or pass --force to replace it",
                     path.string());
  }
  const std::scoped_lock guard(registry().mutex);
  registry().claimed[*id] = path;
}

void claim_output_folder(const fs::path& path) {
  if (fs::exists(path) && !fs::is_directory(path)) {
    throw InputError("{}: is a file, and this writes a folder; choose another name", path.string());
  }
  lock(fs::absolute(path) / kLockName, path);
}

bool is_empty_folder(const fs::path& path) {
  return std::ranges::all_of(fs::directory_iterator(path), [](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with(kLockName);
  });
}

}  // namespace nnfuzz
