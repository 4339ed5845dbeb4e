#include "store/run_store.h"

#include <nlohmann/json.hpp>

#include <thread>
#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "store/database.h"
#include "store/run_inputs.h"
#include "store/schema.h"

namespace nnfuzz {
namespace {

constexpr int kApplicationId = 0x6e6e667a;  // "nnfz"

int64_t pragma(const Database& database, const std::string& name) {
  Statement query(database, "PRAGMA " + name);
  query.step();
  return query.integer(0);
}

template <typename T>
T from_text(const RunStore& store, const std::string& name) {
  const std::string text = store.get(name);
  try {
    return Json::parse(text).get<T>();
  } catch (const InputError& unknown) {
    store.too_new(unknown.what());
  } catch (const Json::exception&) {
    store.damaged("its " + name + " cannot be read");
  }
}

RunFolder require_run(RunFolder folder) {
  if (folder.holds_run()) return folder;
  throw InputError(
      "{}: {}; give the folder that was --out of a sweep, check, fuzz or generate",
      folder.path().string(),
      fs::exists(folder.path()) ? "is no run, since it has no run.sqlite" : "no such run");
}

}  // namespace

RunStore::RunStore(RunFolder folder, std::unique_ptr<Database> database)
    : folder_(std::move(folder)), database_(std::move(database)) {}

RunStore::RunStore(RunStore&&) noexcept = default;
RunStore::~RunStore() = default;

RunStore RunStore::create(const RunFolder& folder, const RunSettings& settings,
                          const std::function<void(RunStore&)>& fill) {
  claim_output_folder(folder.path());
  const fs::path draft = folder.path() / ".nnfuzz-partial.sqlite";
  fs::remove(draft);  // of a start that was killed
  try {
    RunStore store(folder, std::make_unique<Database>(draft, Database::Mode::kCreate));
    store.begin(settings, fill);
    // So that no reader ever meets the run without its log.
    store.database_ = std::make_unique<Database>(draft, Database::Mode::kWrite);
    store.try_writing([] {});
    store.database_.reset();
    folder.install(draft);
  } catch (const IoError&) {
    fs::remove(draft);
    throw IoError("{}: cannot start a run there, as the disk is full or failing; free some space",
                  folder.path().string());
  } catch (...) {
    fs::remove(draft);
    throw;
  }
  return open_to_write(folder.path());
}

RunStore RunStore::in_memory(const RunSettings& settings,
                             const std::function<void(RunStore&)>& fill) {
  RunStore store(RunFolder({}), std::make_unique<Database>("memory", Database::Mode::kInMemory));
  store.begin(settings, fill);
  return store;
}

void RunStore::begin(const RunSettings& settings, const std::function<void(RunStore&)>& fill) {
  settings_ = settings;
  database_->execute("PRAGMA journal_mode=MEMORY; BEGIN");
  commit_after([&] {
    database_->execute(fmt::format("PRAGMA application_id={}; PRAGMA user_version={}",
                                   kApplicationId, kRunFormatVersion));
    create_tables(*database_);
    put(stored::kSettings, json_text(settings));
    put(stored::kPredictionFields, prediction_layout_.text());
    if (!folder_.path().empty()) put(stored::kInputs, encode_inputs(folder_));
    fill(*this);
  });
}

RunStore RunStore::open(const fs::path& folder) {
  const RunFolder run = require_run(RunFolder(folder));
  RunStore store(run, std::make_unique<Database>(run.database(), Database::Mode::kRead));
  store.database_->execute("BEGIN");
  store.load();
  // A writer may upgrade an older run at any time, so its reader stays with the state that it met.
  store.frozen_ = !store.migrated_.empty();
  if (!store.frozen_) store.database_->execute("COMMIT");
  return store;
}

RunStore RunStore::open_to_write(const fs::path& folder) {
  const RunFolder run = require_run(RunFolder(folder));
  claim_output_folder(folder);
  RunStore store(run, std::make_unique<Database>(run.database(), Database::Mode::kWrite));
  store.load();
  return store;
}

void RunStore::load() {
  if (pragma(*database_, "page_count") == 0) {
    throw InputError(
        "{}: the run was stopped before it began, or emptied; start it again with --force",
        folder_.path().string());
  }
  if (pragma(*database_, "application_id") != kApplicationId)
    damaged("it is another program's file");
  const int64_t version = pragma(*database_, "user_version");
  if (version > kRunFormatVersion) too_new(fmt::format("its format is {}", version));
  if (!tables_are_sound(*database_, static_cast<int>(version)))
    damaged("its tables are inconsistent");
  try {
    migrated_ = migrate_run(static_cast<int>(version), [&](auto& name) { return get(name); });
    if (!migrated_.empty())
      view_old_tables(*database_, static_cast<int>(version), get(stored::kSettings));
  } catch (const Json::exception&) {
    damaged("its settings cannot be read");
  }
  prediction_layout_ = PredictionLayout(get(stored::kPredictionFields));
  settings_ = from_text<RunSettings>(*this, stored::kSettings);
}

void RunStore::too_new(std::string_view cause) const {
  throw InputError("{}: is a newer run than this nnfuzz reads ({}); upgrade nnfuzz",
                   folder_.path().string(), cause);
}

void RunStore::damaged(std::string_view cause) const { database_->damaged(cause); }

void RunStore::reading(const std::function<void()>& work) const {
  if (frozen_) return work();
  database_->execute("BEGIN");
  commit_after(work);
}

bool RunStore::try_writing(const std::function<void()>& work) {
  if (!database_->begin_writing()) return false;
  bool rewritten = false;
  commit_after([&] {
    if (!migrated_.empty()) {
      const auto version = static_cast<int>(pragma(*database_, "user_version"));
      database_->execute(fmt::format("PRAGMA user_version={}", kRunFormatVersion));
      rewritten = upgrade_old_tables(*database_, version);
      for (const auto& [name, value] : migrated_) put(name, value);
    }
    work();
  });
  if (rewritten) database_->attempt("VACUUM");  // gives back the old tables' space
  migrated_.clear();
  return true;
}

void RunStore::writing(Console& console, const std::function<void()>& work) {
  constexpr int kQuietTries = 40;
  for (int tries = 0; !try_writing(work); ++tries) {
    if (tries == kQuietTries) {
      console.warn(fmt::format("{}: another program holds it; waiting to save until that lets go",
                               folder_.database().string()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void RunStore::commit_after(const std::function<void()>& work) const {
  try {
    work();
    database_->execute("COMMIT");
  } catch (...) {
    database_->attempt("ROLLBACK");
    throw;
  }
}

void RunStore::put(const std::string& name, std::string_view value) {
  Statement(*database_, "INSERT OR REPLACE INTO state VALUES(?, ?, ?)")
      .with(name, value, hash_text(value))
      .step();
}

std::string RunStore::get(const std::string& name) const {
  if (const auto value = migrated_.find(name); value != migrated_.end()) return value->second;
  Statement query(*database_, "SELECT value, checksum FROM state WHERE name = ?");
  if (!query.with(name).step()) return {};
  if (hash_text(query.bytes(0)) != static_cast<uint64_t>(query.integer(1))) {
    damaged("its " + name + " has changed");
  }
  return std::string(query.bytes(0));
}

void RunStore::put_jobs(const std::vector<Job>& jobs) { put(stored::kJobs, json_text(jobs)); }

std::vector<Job> RunStore::jobs() const {
  return from_text<std::vector<Job>>(*this, stored::kJobs);
}

void RunStore::put_blame(const std::vector<Blame>& blame) { put(stored::kBlame, json_text(blame)); }

std::vector<Blame> RunStore::blame() const {
  if (get(stored::kBlame).empty()) return {};
  return from_text<std::vector<Blame>>(*this, stored::kBlame);
}

Headroom RunStore::headroom() const {
  const std::optional<Headroom> found = decode_headroom(get(stored::kHeadroom));
  if (!found || (!found->empty() && found->size() != settings_.search.layers.size()))
    damaged("its headroom cannot be read");
  return *found;
}

}  // namespace nnfuzz
