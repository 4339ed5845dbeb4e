// A run's SQLite database. It has one writer, and a transaction holds whole rounds with all the
// state that follows from them, so the last one committed is always a point to resume from.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "record/finding.h"
#include "record/settings.h"
#include "store/run_folder.h"

namespace nnfuzz {

class Database;

// The named values that a run keeps beside its tables.
namespace stored {
inline constexpr const char* kProfile = "profile";
inline constexpr const char* kInitialCoverage = "initial_coverage";
inline constexpr const char* kCoverage = "coverage";
inline constexpr const char* kBlame = "blame";
inline constexpr const char* kMerged = "merged";
}  // namespace stored

class RunStore {
 public:
  // Replaces any run in the folder: see RunFolder::check_new. `fill` runs in the first transaction.
  static RunStore create(const RunFolder& folder, const RunSettings& settings,
                         const std::function<void(RunStore&)>& fill);
  // Throws InputError for a folder that is no run, or holds a damaged or newer one.
  static RunStore open(const fs::path& folder);
  // The same, as the one writer.
  static RunStore open_to_write(const fs::path& folder);
  RunStore(RunStore&&) noexcept;
  ~RunStore();

  const RunFolder& folder() const { return folder_; }
  const RunSettings& settings() const { return settings_; }
  [[noreturn]] void damaged(std::string_view cause) const;

  // All of `work` is committed or none. Reads inside it see one state of a run that is still going.
  void transaction(const std::function<void()>& work) const;

  void put(const std::string& name, std::string_view value);
  // "" if absent.
  std::string get(const std::string& name) const;
  void put_parts(const std::vector<Part>& parts);
  std::vector<Part> parts() const;

  void add(std::span<const Seed> seeds);
  void add(std::span<const Finding> findings);
  void add(std::span<const CorpusEntry> entries);
  void add(std::span<const Observation> observations);

  // By row.
  std::vector<Seed> seeds(bool with_pixels = true) const;
  std::vector<Observation> observations() const;
  // In the order in which they were added. Generated findings come without their pixels.
  void each_finding(const std::function<void(const Finding&)>& visit) const;
  void each_entry(const std::function<void(const CorpusEntry&)>& visit) const;
  // The best `per_bucket` of each bucket (zero: all), with any pixels; by seed, then as found.
  std::vector<Finding> findings(size_t per_bucket) const;

 private:
  RunStore(const RunFolder& folder, bool write, bool create);
  void load();

  RunFolder folder_;
  std::unique_ptr<FolderLock> lock_;
  std::unique_ptr<Database> database_;
  RunSettings settings_;
};

}  // namespace nnfuzz
