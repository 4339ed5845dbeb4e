#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <iconv.h>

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
  return replace_all(rest, {{"\r\n", "\n"}, {"\r", "\n"}});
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

std::string_view trim(std::string_view text) { return absl::StripAsciiWhitespace(text); }

std::string lower_case(std::string_view text) { return absl::AsciiStrToLower(text); }

std::vector<std::string> split(std::string_view text, char separator) {
  return absl::StrSplit(text.empty() ? "" : text, separator);
}

std::string replace_all(std::string_view text, Replacements replacements) {
  return absl::StrReplaceAll(text, replacements);
}

}  // namespace nnfuzz
