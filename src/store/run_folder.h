// Names the files of a run, and guards the folder.
#pragma once

#include <utility>
#include <vector>

#include "base/files.h"
#include "record/settings.h"

namespace nnfuzz {

class RunFolder {
 public:
  explicit RunFolder(fs::path path) : path_(std::move(path)) {}

  const fs::path& path() const { return path_; }
  fs::path database() const { return path_ / "run.sqlite"; }
  // That, and those that SQLite keeps beside it.
  std::vector<fs::path> database_files() const;
  fs::path report() const { return path_ / "report.html"; }
  fs::path contact_sheet() const { return path_ / "findings.png"; }
  // The main model with a name for every node, where blame needs that.
  fs::path named_model() const { return path_ / "nnfuzz-named.onnx"; }
  // The inputs that killed a worker.
  fs::path crashes() const { return path_ / "nnfuzz-crashes"; }
  // The reader's own file: nnfuzz never writes or deletes it.
  fs::path marks() const { return path_ / "marks.json"; }

  // Whether the path is one of those, there yet or not.
  bool is_own(const fs::path& file) const;
  bool holds_run() const { return fs::is_regular_file(database()); }

  // Claims the folder, or throws InputError if no new run may go there. Call it before long work.
  void check_new(bool force) const;
  // Puts a finished database in the place of any run that is here. Other files stay.
  void install(const fs::path& database) const;

  // How the run records an input.
  FileRecord record(const fs::path& file, const std::string& hash) const;
  // Where that input is now; empty if it is in neither place.
  fs::path locate(const FileRecord& file) const;

 private:
  fs::path path_;
};

}  // namespace nnfuzz
