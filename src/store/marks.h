// A reader's verdicts on findings, as the HTML report saves them:
//   {"format_version": 1, "marks": {"<finding's id>": "valid" or "invalid", ...}}
// A finding's id is the hash of its pixels, so marks survive resuming and merging.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace nnfuzz {

// Whether each marked finding is valid, by id. Throws InputError.
std::map<std::string, bool> read_marks(const std::filesystem::path& path);

}  // namespace nnfuzz
