// A run's SQLite database. It has one writer, and a transaction holds whole rounds with all the
// state that follows from them, so the last one committed is always a point to resume from.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/console.h"
#include "base/error.h"
#include "record/blame.h"
#include "record/finding.h"
#include "record/headroom.h"
#include "record/job.h"
#include "record/migration.h"
#include "record/prediction_layout.h"
#include "record/settings.h"
#include "store/run_folder.h"

namespace nnfuzz {

class Database;
class Statement;

// Milder forms of findings, by the hash of the finding.
using MinimizedFindings = std::map<uint64_t, Finding>;

// A stored photo no longer decodes to the pixels that the run had.
struct DecodedOtherwise : InputError {
  using InputError::InputError;
};

// A seed as the run holds it. It has no pixels while it has them packed.
struct StoredSeed {
  Seed seed;
  std::string packed;  // see pack_image
};

class RunStore {
 public:
  // Replaces any run in the folder: see RunFolder::check_new. `fill` runs in the first transaction.
  static RunStore create(const RunFolder& folder, const RunSettings& settings,
                         const std::function<void(RunStore&)>& fill);
  // The same with no folder, for a run whose outcome is all that matters.
  static RunStore in_memory(const RunSettings& settings,
                            const std::function<void(RunStore&)>& fill);
  // Throws InputError for a folder that is no run, or holds a damaged or newer one.
  static RunStore open(const fs::path& folder);
  // The same, as the one writer. Its first commit stores an older run in today's format.
  static RunStore open_to_write(const fs::path& folder);
  RunStore(RunStore&&) noexcept;
  ~RunStore();

  const RunFolder& folder() const { return folder_; }
  const RunSettings& settings() const { return settings_; }
  [[noreturn]] void damaged(std::string_view cause) const;
  [[noreturn]] void too_new(std::string_view cause) const;

  // Reads inside `work` see one state of a run that is still going.
  void reading(const std::function<void()>& work) const;
  // All of `work` is committed or none. False, with nothing done, while another program holds the
  // file; only its own writing does that, unless the run is on a network or of format 1.
  bool try_writing(const std::function<void()>& work);
  // Waits for that program.
  void writing(Console& console, const std::function<void()>& work);

  void put(const std::string& name, std::string_view value);
  // "" if absent.
  std::string get(const std::string& name) const;
  void put_jobs(const std::vector<Job>& jobs);
  std::vector<Job> jobs() const;
  // One for each other model, or none.
  void put_blame(const std::vector<Blame>& blame);
  std::vector<Blame> blame() const;
  // Empty for a run with no profile.
  Headroom headroom() const;

  // A seed that is there stays, unless only the new one is in use. What `packed` gives for a seed
  // is stored in place of its pixels, unless it is empty. One that has let go of its pixels since
  // they were packed must have their checksum.
  void add(std::span<const Seed> seeds,
           const std::function<std::string_view(const Seed&)>& packed = {});
  void add(std::span<const Finding> findings);
  void add(std::span<const CorpusEntry> entries);
  void add(std::span<const Observation> observations);
  void add(const MinimizedFindings& minimized);

  // By row. Without their pixels, they have no masks either.
  std::vector<Seed> seeds(bool with_pixels = true) const;
  // With its pixels; empty if the run has none of that row.
  std::optional<Seed> seed(uint32_t row) const;
  // The same in two steps. The second is the slow one, and any thread may take it.
  std::optional<StoredSeed> stored_seed(uint32_t row) const;
  void unpack(std::string_view packed, Seed& seed) const;
  std::vector<Observation> observations() const;
  // One at a time, by row.
  void each_seed(const std::function<void(const Seed&)>& visit, bool with_pixels = true) const;
  // Each seed, without its pixels, beside its observations.
  void each_image(
      const std::function<void(const Seed&, std::span<const Observation>)>& visit) const;
  // In the order in which they were added. Generated findings come without their pixels.
  void each_finding(const std::function<void(const Finding&)>& visit) const;
  // Far quicker: they come without outputs, `box` and `absent` too, but with an id for finding().
  void each_finding_briefly(const std::function<void(int64_t id, const Finding&)>& visit) const;
  Finding finding(int64_t id) const;
  void each_entry(const std::function<void(const CorpusEntry&)>& visit) const;
  // The best `per_bucket` of each bucket (zero: all), with any pixels; by seed, then as found.
  std::vector<Finding> findings(size_t per_bucket) const;
  size_t finding_count() const;
  size_t bucket_count() const;
  MinimizedFindings minimized() const;
  const PredictionLayout& prediction_layout() const { return prediction_layout_; }

 private:
  RunStore(RunFolder folder, std::unique_ptr<Database> database);
  void begin(const RunSettings& settings, const std::function<void(RunStore&)>& fill);
  void load();
  std::string packed_image(const Seed& seed) const;
  // Of the transaction that has begun.
  void commit_after(const std::function<void()>& work) const;

  RunFolder folder_;

  std::unique_ptr<Database> database_;
  mutable std::unique_ptr<Statement> seed_query_;
  RunSettings settings_;
  PredictionLayout prediction_layout_;
  NamedValues migrated_;  // read in place of an older run's own
  bool frozen_ = false;   // all reads are in one transaction
};

}  // namespace nnfuzz
