#include "store/database.h"

#include <sqlite3.h>

#include "base/error.h"

namespace nnfuzz {

Database::Database(const fs::path& path, bool create) : path_(path) {
  // Readers open for writing too, where they may, so that they can undo a crashed transaction.
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
  // An absolute path cannot be taken for a "file:" URI.
  const int code = sqlite3_open_v2(fs::absolute(path).c_str(), &handle_, flags, nullptr);
  if (code != SQLITE_OK) {
    sqlite3_close(handle_);
    throw IoError("{}: cannot open it ({}); check its permissions and the free space",
                  path.string(), sqlite3_errstr(code));
  }
  constexpr int kPatienceMs = 60'000;
  sqlite3_busy_timeout(handle_, kPatienceMs);
}

Database::~Database() { sqlite3_close(handle_); }

void Database::execute(const std::string& sql) const {
  check(sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::roll_back() const { sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr); }

void Database::damaged(std::string_view cause) const {
  throw InputError("{}: the run is damaged ({}); restore it from a copy, or run it again",
                   path_.string(), cause);
}

void Database::check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
    damaged(sqlite3_errmsg(handle_));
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

double Statement::real(int column) const { return sqlite3_column_double(handle_, column); }

std::string_view Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(handle_, column))};
}

}  // namespace nnfuzz
