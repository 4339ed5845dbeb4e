// Text files as people save them, and small string helpers.
#pragma once

#include <charconv>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nnfuzz {

// The file as UTF-8 with "\n" line ends and no byte-order mark. Throws InputError.
std::string read_text(const std::filesystem::path& path);
// Converts between UTF-8, UTF-16 and UTF-32, named as iconv does. Empty if `bytes` are not valid.
std::optional<std::string> recode(std::string_view bytes, const char* from, const char* to);

struct Recoded {
  std::string text;
  size_t left = 0;        // the bytes at the end that were not converted
  bool is_valid = false;  // if there are any, they are only the start of a character
};
// The same, for a block that may end within a character.
Recoded recode_start(std::string_view bytes, const char* from, const char* to);

std::string_view trim(std::string_view text);
// ASCII letters only.
std::string lower_case(std::string_view text);
// Keeps empty parts.
std::vector<std::string> split(std::string_view text, char separator);

// In one pass, so that no replacement is searched again.
using Replacements = std::initializer_list<std::pair<std::string_view, std::string_view>>;
std::string replace_all(std::string_view text, Replacements replacements);

// Quoted for a shell, if it needs to be.
std::string shell_word(const std::string& text);

// Empty unless all of the text is a number of that type.
template <typename T>
std::optional<T> to_number(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

// The name at that place in the list, or else the number.
inline std::string name_or_number(const std::vector<std::string>& names, int64_t place) {
  return place >= 0 && place < std::ssize(names) ? names[place] : std::to_string(place);
}

}  // namespace nnfuzz
