#include "store/run_store.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/hash.h"
#include "base/json.h"
#include "store/database.h"

namespace nnfuzz {
namespace {

constexpr int kFormatVersion = 1;
constexpr int kApplicationId = 0x6e6e667a;  // "nnfz"

// Only the seeds have an index, so that adding a row costs the same in a long run as in a short
// one.
constexpr const char* kSchema = R"(
  CREATE TABLE state(name BLOB PRIMARY KEY, value BLOB, checksum INTEGER);
  CREATE TABLE seeds(row INTEGER PRIMARY KEY, label INTEGER, used INTEGER, opinions BLOB, name BLOB,
                     pixels BLOB, checksum INTEGER);
  CREATE TABLE findings(hash INTEGER, seed INTEGER, recipe BLOB, distance INTEGER, kind INTEGER,
                        expected INTEGER, predicted INTEGER, opinions BLOB, referee INTEGER,
                        rank REAL, found_at INTEGER, neuron INTEGER, pixels BLOB);
  CREATE TABLE corpus(hash INTEGER, seed INTEGER, recipe BLOB, distance INTEGER, parent INTEGER);
  CREATE TABLE observations(key INTEGER, seed INTEGER, transform INTEGER, strength REAL,
                            opinions BLOB);
)";

int64_t pragma(const Database& database, const std::string& name) {
  Statement query(database, "PRAGMA " + name);
  query.step();
  return query.integer(0);
}

template <typename T>
T from_text(const RunStore& store, const std::string& name) {
  try {
    return Json::parse(store.get(name)).get<T>();
  } catch (const Json::exception&) {
    store.damaged("its " + name + " cannot be read");
  }
}

RunFolder require_run(RunFolder folder) {
  if (folder.holds_run()) return folder;
  throw InputError(
      "{}: {}; give the folder that was --out of `nnfuzz fuzz` or `nnfuzz generate`",
      folder.path().string(),
      fs::exists(folder.path()) ? "is no run, since it has no run.sqlite" : "no such run");
}

}  // namespace

RunStore::RunStore(const RunFolder& folder, bool write, bool create) : folder_(folder) {
  if (write) lock_ = std::make_unique<FolderLock>(folder.path());
  if (create) folder.clear();
  database_ = std::make_unique<Database>(folder.database(), create);
}

RunStore::RunStore(RunStore&&) noexcept = default;
RunStore::~RunStore() = default;

RunStore RunStore::create(const RunFolder& folder, const RunSettings& settings,
                          const std::function<void(RunStore&)>& fill) {
  fs::create_directories(folder.path());
  RunStore store(folder, true, true);
  store.settings_ = settings;
  try {
    store.transaction([&] {
      store.database_->execute(fmt::format("PRAGMA application_id={}; PRAGMA user_version={}; {}",
                                           kApplicationId, kFormatVersion, kSchema));
      store.put("settings", json_text(settings));
      fill(store);
    });
  } catch (const IoError&) {
    folder.clear();
    throw IoError("{}: cannot start a run there, as the disk is full or failing; free some space",
                  folder.path().string());
  } catch (...) {
    folder.clear();
    throw;
  }
  return store;
}

RunStore RunStore::open(const fs::path& folder) {
  RunStore store(require_run(RunFolder(folder)), false, false);
  store.load();
  return store;
}

RunStore RunStore::open_to_write(const fs::path& folder) {
  RunStore store(require_run(RunFolder(folder)), true, false);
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
  if (const int64_t version = pragma(*database_, "user_version"); version > kFormatVersion) {
    throw InputError("{}: is a run of format {}, newer than this nnfuzz reads; upgrade nnfuzz",
                     folder_.path().string(), version);
  }
  Statement check(*database_, "PRAGMA quick_check(1)");
  if (!check.step() || check.bytes(0) != "ok") damaged("its tables are inconsistent");
  settings_ = from_text<RunSettings>(*this, "settings");
}

void RunStore::damaged(std::string_view cause) const { database_->damaged(cause); }

void RunStore::transaction(const std::function<void()>& work) const {
  database_->execute("BEGIN");
  try {
    work();
    database_->execute("COMMIT");
  } catch (...) {
    database_->roll_back();
    throw;
  }
}

void RunStore::put(const std::string& name, std::string_view value) {
  Statement(*database_, "INSERT OR REPLACE INTO state VALUES(?, ?, ?)")
      .with(name, value, hash_text(value))
      .step();
}

std::string RunStore::get(const std::string& name) const {
  Statement query(*database_, "SELECT value, checksum FROM state WHERE name = ?");
  if (!query.with(name).step()) return {};
  if (hash_text(query.bytes(0)) != static_cast<uint64_t>(query.integer(1))) {
    damaged("its " + name + " has changed");
  }
  return std::string(query.bytes(0));
}

void RunStore::put_parts(const std::vector<Part>& parts) { put("parts", json_text(parts)); }

std::vector<Part> RunStore::parts() const { return from_text<std::vector<Part>>(*this, "parts"); }

}  // namespace nnfuzz
