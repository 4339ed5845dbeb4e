#include "store/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace nnfuzz {

void RunFolder::check_new(bool force) const {
  if (path_.empty()) throw InputError("--out: is empty; name a folder for the run");
  if (fs::exists(path_) && !fs::is_directory(path_)) {
    throw InputError("{}: is a file, and a run is a folder; choose another --out", path_.string());
  }
  if (holds_run()) {
    const FolderLock idle(path_);
    if (!force) {
      throw InputError(
          "{}: already holds a run; continue it with `nnfuzz resume`, choose another --out, or "
          "pass "
          "--force to replace it",
          path_.string());
    }
  } else if (fs::exists(report()) || fs::exists(contact_sheet())) {
    throw InputError(
        "{}: holds a report.html or findings.png that is no run's; choose another --out",
        path_.string());
  } else if (fs::exists(path_) && !fs::is_empty(path_) && !force) {
    throw InputError(
        "{}: is not empty; choose another --out, or pass --force to write beside its files",
        path_.string());
  }
  check_output_file(database(), true);
}

void RunFolder::clear() const {
  // The database goes last: while it is there, the others are known to be a run's.
  for (const fs::path& file :
       {report(), contact_sheet(), fs::path(database().string() + "-journal"), database()}) {
    fs::remove(file);
  }
}

FileRecord RunFolder::record(const fs::path& file, const std::string& hash) const {
  const fs::path absolute = fs::absolute(file).lexically_normal();
  const fs::path relative = absolute.lexically_relative(fs::absolute(path_).lexically_normal());
  return {file.string(), absolute.string(), relative.string(), hash};
}

fs::path RunFolder::locate(const FileRecord& file) const {
  std::error_code ignored;
  for (const fs::path& place : {fs::path(file.absolute), path_ / file.relative}) {
    if (fs::is_regular_file(place, ignored)) return place;
  }
  return {};
}

FolderLock::FolderLock(const fs::path& folder)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ < 0) {
    throw IoError("{}: cannot open it ({}); check its permissions", folder.string(),
                  std::strerror(errno));
  }
  // Some network file systems have no locks; that is no reason to refuse.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw InputError("{}: is in use by another nnfuzz process; wait for it, or use another folder",
                     folder.string());
  }
}

FolderLock::~FolderLock() { close(descriptor_); }

}  // namespace nnfuzz
