// Text files as people save them, and small string helpers.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace nnfuzz {

// The file as UTF-8 with "\n" line ends and no byte-order mark. Throws InputError.
std::string read_text(const std::filesystem::path& path);

std::string_view trim(std::string_view text);
// ASCII letters only.
std::string lower_case(std::string_view text);
// Keeps empty parts.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace nnfuzz
