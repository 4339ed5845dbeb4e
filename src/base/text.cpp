#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "base/error.h"
#include "base/limits.h"
#include "base/text_blocks.h"

namespace nnfuzz {

std::string read_text(const std::filesystem::path& path) {
  return TextBlocks(path, kMaxTextBytes).rest();
}

Recoded recode_start(std::string_view bytes, const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(converter) == -1) throw IoError("iconv cannot read {}", from);
  Recoded result{.text = std::string(4 * bytes.size(), '\0'), .left = bytes.size()};
  char* in = const_cast<char*>(bytes.data());
  char* out = result.text.data();
  size_t room = result.text.size();
  result.is_valid = iconv(converter, &in, &result.left, &out, &room) != SIZE_MAX || errno == EINVAL;
  iconv_close(converter);
  result.text.resize(result.text.size() - room);
  return result;
}

std::optional<std::string> recode(std::string_view bytes, const char* from, const char* to) {
  Recoded result = recode_start(bytes, from, to);
  return result.left == 0 ? std::optional(std::move(result.text)) : std::nullopt;
}

std::string_view trim(std::string_view text) { return absl::StripAsciiWhitespace(text); }

std::string lower_case(std::string_view text) { return absl::AsciiStrToLower(text); }

std::vector<std::string> split(std::string_view text, char separator) {
  return absl::StrSplit(text.empty() ? "" : text, separator);
}

std::string replace_all(std::string_view text, Replacements replacements) {
  return absl::StrReplaceAll(text, replacements);
}

std::string shell_word(const std::string& text) {
  const bool plain = std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) ||
           std::string_view("_-./:=,+@%").find(c) != std::string_view::npos;
  });
  return plain && !text.empty() ? text : "'" + replace_all(text, {{"'", "'\\''"}}) + "'";
}

}  // namespace nnfuzz
