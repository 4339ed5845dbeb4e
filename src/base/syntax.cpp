#include "base/syntax.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file_facts.h"
#include "base/interrupt.h"

namespace nnfuzz {
namespace {

// Keeps no values, and throws the library's exception at an error.
struct SyntaxCheck {
  bool may_stop = false;

  static bool null() { return true; }
  static bool boolean(bool /*flag*/) { return true; }
  static bool number_integer(int64_t /*number*/) { return true; }
  static bool number_unsigned(uint64_t /*number*/) { return true; }
  static bool number_float(double /*number*/, const std::string& /*text*/) { return true; }
  static bool string(const std::string& /*text*/) { return true; }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return true; }
  static bool start_object(size_t /*size*/) { return true; }
  static bool end_object() { return true; }
  static bool start_array(size_t /*size*/) { return true; }
  static bool end_array() { return true; }

  bool key(const std::string& /*text*/) const {
    if (may_stop) throw_if_interrupted();
    return true;
  }

  template <typename Error>
  static bool parse_error(size_t /*place*/, const std::string& /*token*/, const Error& error) {
    throw error;
  }
};

}  // namespace

void refuse_syntax(const std::string& file, size_t line, std::string_view language,
                   std::string_view cause) {
  throw InputError("{}: line {} is not valid {} ({}); correct it", file, line, language, cause);
}

size_t line_at(std::string_view text, size_t offset) {
  const size_t end = std::min(offset, text.find_last_not_of(" \t\n"));
  return 1 + std::ranges::count(text.substr(0, end), '\n');
}

void require_json(std::string_view text, const std::string& file, size_t first_line) try {
  SyntaxCheck check{text.size() > kShortFileBytes};
  nlohmann::json::sax_parse(text, &check);
} catch (const nlohmann::json::parse_error& error) {
  // The cause stands between the library's heading and its quotation of the text.
  std::string_view cause = error.what();
  const size_t dash = cause.find(" - ");
  cause = dash != cause.npos ? cause.substr(dash + 3) : "unexpected end of input";
  refuse_syntax(file, first_line - 1 + line_at(text, error.byte - 1), "JSON",
                cause.substr(0, cause.find("; last read")));
} catch (const nlohmann::json::out_of_range&) {
  throw InputError("{}: has a number that is too large; correct it", file);
}

}  // namespace nnfuzz
