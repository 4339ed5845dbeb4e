// A thin, checked wrapper over SQLite. Private to this folder.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace nnfuzz {

// A damaged file throws InputError; any other failure throws IoError.
class Database {
 public:
  enum class Mode { kRead, kWrite, kCreate, kInMemory };
  using Function = std::function<std::string(std::string_view)>;

  Database(const fs::path& path, Mode mode);
  ~Database();
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  void execute(const std::string& sql) const;
  // Makes a function of bytes known to SQL. If it throws, the run counts as damaged.
  void define(const char* name, Function function);
  // False if another program holds the file, so that nothing can be committed now.
  bool begin_writing();
  // For a statement whose failure leaves nothing to do.
  void attempt(const char* sql) const;
  [[noreturn]] void damaged(std::string_view cause) const;

 private:
  friend class Statement;
  void check(int code) const;

  fs::path path_;
  sqlite3* handle_ = nullptr;
  bool wants_log_ = false;  // the write-ahead log is still to be turned on
};

// Values are always bound, never pasted into SQL. Text is stored as bytes.
class Statement {
 public:
  Statement(const Database& database, const std::string& sql);
  ~Statement();
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;

  // Bytes must stay valid until the statement has run.
  template <typename... Values>
  Statement& with(const Values&... values) {
    reset();
    int index = 0;
    (bind_any(++index, values), ...);
    return *this;
  }
  // Whether there is another row.
  bool step();

  int64_t integer(int column) const;
  // Empty for NULL.
  std::optional<int32_t> optional(int column) const;
  double real(int column) const;
  std::string_view bytes(int column) const;

 private:
  template <typename Value>
  void bind_any(int index, const Value& value) {
    if constexpr (std::is_floating_point_v<Value>) {
      bind_real(index, value);
    } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      bind_integer(index, static_cast<int64_t>(value));
    } else if constexpr (std::is_same_v<Value, std::optional<int32_t>>) {
      value ? bind_integer(index, *value) : bind_null(index);
    } else {
      bind_bytes(index, value);
    }
  }
  void reset();
  void bind_null(int index);
  void bind_integer(int index, int64_t value);
  void bind_real(int index, double value);
  void bind_bytes(int index, std::string_view value);

  const Database* database_;
  sqlite3_stmt* handle_ = nullptr;
};

}  // namespace nnfuzz
