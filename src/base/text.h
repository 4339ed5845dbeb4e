// Text files as people save them, and small string helpers.
#pragma once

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

std::string_view trim(std::string_view text);
// ASCII letters only.
std::string lower_case(std::string_view text);
// Keeps empty parts.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace nnfuzz
