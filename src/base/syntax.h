// Errors in the syntax of a user's file, by their line.
#pragma once

#include <string>
#include <string_view>

namespace nnfuzz {

// Throws an InputError that says that this line of the file is not valid in its language.
[[noreturn]] void refuse_syntax(const std::string& file, size_t line, std::string_view language,
                                std::string_view cause);

// That of the byte at `offset`, counted from 1. Blank lines at the end are passed over.
size_t line_at(std::string_view text, size_t offset);

// Throws that error, unless the text is JSON. The text starts at `first_line` of the file.
void require_json(std::string_view text, const std::string& file, size_t first_line = 1);

}  // namespace nnfuzz
