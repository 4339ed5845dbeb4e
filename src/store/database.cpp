#include "store/database.h"

#include <linux/magic.h>
#include <sqlite3.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include "base/error.h"
#include "base/text.h"

namespace nnfuzz {

namespace {

// SQLite's write-ahead log lets a writer commit while others read. Its index is shared memory, so
// it does not work where readers may be on other hosts; there the rollback journal stays.
bool is_on_a_network(const fs::path& path) {
  // After those with a name: CIFS, SMB2, Ceph, FUSE, Lustre, GPFS and BeeGFS.
  constexpr uint32_t kSharedKinds[] = {
      NFS_SUPER_MAGIC, SMB_SUPER_MAGIC, V9FS_MAGIC, AFS_SUPER_MAGIC, 0xff534d42, 0xfe534d42,
      0x00c36400,      0x65735546,      0x0bd00bd0, 0x47504653,      0x19830326};
  struct statfs system{};
  return statfs(path.c_str(), &system) == 0 &&
         std::ranges::count(kSharedKinds, static_cast<uint32_t>(system.f_type)) > 0;
}

// A reader of a write-ahead log has to make files beside the database. Where it may not, and no log
// or journal is there, it can only take the file as one that does not change.
std::string uri_of(const fs::path& path, bool reading) {
  const std::string uri =
      "file://" + replace_all(path.string(), {{"%", "%25"}, {"?", "%3f"}, {"#", "%23"}});
  const bool writable =
      access(path.c_str(), W_OK) == 0 && access(path.parent_path().c_str(), W_OK) == 0;
  const bool alone = !fs::exists(path.string() + "-wal") && !fs::exists(path.string() + "-journal");
  return reading && !writable && alone ? uri + "?immutable=1" : uri;
}

constexpr int kPatienceMs = 60'000;

}  // namespace

Database::Database(const fs::path& path, Mode mode)
    : path_(path), wants_log_(mode == Mode::kWrite && !is_on_a_network(path)) {
  // Readers open for writing too, where they may, so that they can undo a crashed transaction.
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI |
                    (mode == Mode::kCreate ? SQLITE_OPEN_CREATE : 0);
  const std::string uri =
      mode == Mode::kInMemory ? ":memory:" : uri_of(fs::absolute(path), mode == Mode::kRead);
  const int code = sqlite3_open_v2(uri.c_str(), &handle_, flags, nullptr);
  if (code != SQLITE_OK) {
    sqlite3_close(handle_);
    throw IoError("{}: cannot open it ({}); check its permissions and the free space",
                  path.string(), sqlite3_errstr(code));
  }
  sqlite3_busy_timeout(handle_, kPatienceMs);
}

bool Database::begin_writing() {
  constexpr int kBriefMs = 50;
  sqlite3_busy_timeout(handle_, kBriefMs);
  int code = SQLITE_OK;
  if (wants_log_)
    code = sqlite3_exec(handle_, "PRAGMA journal_mode=WAL", nullptr, nullptr, nullptr);
  if (code == SQLITE_OK) {
    wants_log_ = false;
    // With a rollback journal this waits for readers now, so that the commit does not have to.
    code = sqlite3_exec(handle_, "BEGIN EXCLUSIVE", nullptr, nullptr, nullptr);
  }
  sqlite3_busy_timeout(handle_, kPatienceMs);
  if (code == SQLITE_BUSY) return false;
  check(code);
  return true;
}

Database::~Database() { sqlite3_close(handle_); }

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::define(const char* name, Function function) {
  const auto call = [](sqlite3_context* context, int /*count*/, sqlite3_value** values) {
    const auto* data = static_cast<const char*>(sqlite3_value_blob(values[0]));
    try {
      const std::string bytes = (*static_cast<Function*>(sqlite3_user_data(context)))(
          {data, static_cast<size_t>(sqlite3_value_bytes(values[0]))});
      sqlite3_result_blob64(context, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
    } catch (const std::exception&) {
      sqlite3_result_error(context, "a row cannot be read", -1);
    }
  };
  check(sqlite3_create_function_v2(handle_, name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                   new Function(std::move(function)), call, nullptr, nullptr,
                                   [](void* held) { delete static_cast<Function*>(held); }));
}

void Database::attempt(const char* sql) const {
  sqlite3_exec(handle_, sql, nullptr, nullptr, nullptr);
}

void Database::damaged(std::string_view cause) const {
  throw InputError("{}: the run is damaged ({}); restore it from a copy, or run it again",
                   path_.string(), cause);
}

void Database::check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
    damaged(sqlite3_errmsg(handle_));
  }
  if (code == SQLITE_BUSY) {
    throw IoError("{}: another program has kept it locked for a minute; close that program",
                  path_.string());
  }
  throw IoError(
      "{}: {}; everything committed before is safe: free some space or fix the disk, then use "
      "`nnfuzz resume`",
      path_.string(), sqlite3_errmsg(handle_));
}

Statement::Statement(const Database& database, const std::string& sql) : database_(&database) {
  database.check(sqlite3_prepare_v2(database.handle_, sql.c_str(), -1, &handle_, nullptr));
}

Statement::~Statement() { sqlite3_finalize(handle_); }

void Statement::reset() { sqlite3_reset(handle_); }

bool Statement::step() {
  const int code = sqlite3_step(handle_);
  database_->check(code);
  return code == SQLITE_ROW;
}

void Statement::bind_null(int index) { database_->check(sqlite3_bind_null(handle_, index)); }

void Statement::bind_integer(int index, int64_t value) {
  database_->check(sqlite3_bind_int64(handle_, index, value));
}

void Statement::bind_real(int index, double value) {
  database_->check(sqlite3_bind_double(handle_, index, value));
}

void Statement::bind_bytes(int index, std::string_view value) {
  const char* data = value.empty() ? "" : value.data();  // a null pointer would store NULL
  database_->check(sqlite3_bind_blob64(handle_, index, data, value.size(), SQLITE_STATIC));
}

int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle_, column); }

std::optional<int32_t> Statement::optional(int column) const {
  if (sqlite3_column_type(handle_, column) == SQLITE_NULL) return std::nullopt;
  return sqlite3_column_int(handle_, column);
}

double Statement::real(int column) const { return sqlite3_column_double(handle_, column); }

std::string_view Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(handle_, column))};
}

}  // namespace nnfuzz
