// Names the files of a run, and guards the folder.
#pragma once

#include <utility>

#include "base/files.h"
#include "record/settings.h"

namespace nnfuzz {

class RunFolder {
 public:
  explicit RunFolder(fs::path path) : path_(std::move(path)) {}

  const fs::path& path() const { return path_; }
  fs::path database() const { return path_ / "run.sqlite"; }
  fs::path report() const { return path_ / "report.html"; }
  fs::path contact_sheet() const { return path_ / "findings.png"; }
  // The reader's own file: nnfuzz never writes or deletes it.
  fs::path marks() const { return path_ / "marks.json"; }

  bool holds_run() const { return fs::is_regular_file(database()); }

  // Throws InputError unless a new run may go here. Call it before any long work.
  void check_new(bool force) const;
  // Removes what nnfuzz wrote, and nothing else.
  void clear() const;

  // How the run records an input.
  FileRecord record(const fs::path& file, const std::string& hash) const;
  // Where that input is now; empty if it is in neither place.
  fs::path locate(const FileRecord& file) const;

 private:
  fs::path path_;
};

// Held by a run's one writer. The system lets go of it when the process ends, however it does.
class FolderLock {
 public:
  // Throws InputError if another process holds it.
  explicit FolderLock(const fs::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace nnfuzz
