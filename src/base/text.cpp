#include "base/text.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>

#include "base/error.h"
#include "base/files.h"
#include "base/limits.h"

namespace nnfuzz {
namespace {

const char* marked_encoding(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  if (bytes.starts_with("\xff\xfe")) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff")) return "UTF-16BE";
  return "UTF-8";
}

}  // namespace

std::string read_text(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, kMaxTextBytes);
  const auto decoded = recode(bytes, marked_encoding(bytes), "UTF-8");
  if (!decoded || decoded->find('\0') != std::string::npos) {
    throw InputError(
        "{}: is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8",
        path.string());
  }
  std::string_view rest = *decoded;
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  while (rest.starts_with(kMark)) rest.remove_prefix(kMark.size());
  std::string text;
  text.reserve(rest.size());
  char previous = 0;
  for (const char c : rest) {
    if (c != '\n' || previous != '\r') text += c == '\r' ? '\n' : c;
    previous = c;
  }
  return text;
}

std::optional<std::string> recode(std::string_view bytes, const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(converter) == -1) throw IoError("iconv cannot read {}", from);
  std::string result;
  std::array<char, 4096> block;
  char* in = const_cast<char*>(bytes.data());
  size_t in_left = bytes.size();
  bool valid = true;
  while (valid && in_left > 0) {
    char* out = block.data();
    size_t out_left = block.size();
    valid = iconv(converter, &in, &in_left, &out, &out_left) != SIZE_MAX || errno == E2BIG;
    result.append(block.data(), out);
  }
  iconv_close(converter);
  if (!valid) return std::nullopt;
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

}  // namespace nnfuzz
