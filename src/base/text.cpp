#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "base/error.h"
#include "base/limits.h"
#include "base/text_blocks.h"

namespace nnfuzz {

std::string read_text(const std::filesystem::path& path) {
  return TextBlocks(path, kMaxTextBytes).rest();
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
