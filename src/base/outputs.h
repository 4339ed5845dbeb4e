// Keeps a command's outputs off its inputs, and off the outputs of other commands.
//
// Files are known by device and inode, so another path or a link makes no difference. The record is
// the process's own, and any thread may add to it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace nnfuzz {

namespace fs = std::filesystem;

// Notes a file as an input, unless it is missing. Throws InputError if it
// is claimed as an output. Every reader of files.h calls this.
void protect_input(const fs::path& path);
// The absolute paths of those noted so far.
std::vector<std::string> protected_inputs();
// Notes a file as this command's own, to read and to replace.
void adopt_output(const fs::path& path);
// Throws InputError for an input. Call it before a file is replaced or removed.
void require_replaceable(const fs::path& path);

// Before any long work: takes an output for this process until it ends. Throws InputError if it is
// an input, is another process's, cannot be created, or exists without `force`.
void claim_output_file(const fs::path& path, bool force);
// The same for a folder, whatever it holds. One that had to be made goes again if it stays empty.
void claim_output_folder(const fs::path& path);
// But for its lock.
bool is_empty_folder(const fs::path& path);

}  // namespace nnfuzz
