#include "store/run_folder.h"

#include <algorithm>
#include "base/error.h"

namespace nnfuzz {

void RunFolder::check_new(bool force) const {
  claim_output_folder(path_);
  if (holds_run()) {
    if (!force) {
      throw InputError(
          "{}: already holds a run; continue it with `nnfuzz resume`, choose another --out, or "
          "pass --force to replace it",
          path_.string());
    }
  } else if (fs::exists(report()) || fs::exists(contact_sheet())) {
    throw InputError(
        "{}: holds a report.html or findings.png that is no run's; choose another --out",
        path_.string());
  } else if (!is_empty_folder(path_) && !force) {
    throw InputError(
        "{}: is not empty; choose another --out, or pass --force to write beside its files",
        path_.string());
  }
}

std::vector<fs::path> RunFolder::database_files() const {
  const std::string name = database().string();
  return {name + "-journal", name + "-wal", name + "-shm", name};
}

bool RunFolder::is_own(const fs::path& file) const {
  const auto resolved = [](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path));
  };
  std::vector<fs::path> own = database_files();
  own.insert(own.end(), {report(), contact_sheet(), named_model(), marks()});
  return std::ranges::count(own, resolved(file), resolved) > 0;
}

void RunFolder::install(const fs::path& database) const {
  std::vector<fs::path> old = database_files();
  old.insert(old.begin(), {report(), contact_sheet(), named_model()});
  if (fs::is_directory(crashes())) {
    for (const auto& entry : fs::directory_iterator(crashes())) {
      const std::string name = entry.path().filename();
      if (name.starts_with("crash-") || name.starts_with("suspect-"))
        old.insert(old.begin(), entry.path());
    }
  }
  for (const fs::path& file : old) require_replaceable(file);
  // The database goes last: while it is there, the others are known to be a run's.
  old.pop_back();
  for (const fs::path& file : old) fs::remove(file);
  fs::rename(database, this->database());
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

}  // namespace nnfuzz
