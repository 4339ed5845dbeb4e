// --config FILE.toml: flags kept in a file.
#pragma once

#include <string>
#include <vector>

namespace nnfuzz {

struct ConfigEntry {
  std::string section;  // a command's name; empty at the top of the file
  std::string flag;     // with its dashes
  std::vector<std::string> values;
};

// Throws InputError, naming the line, for a file that is not TOML.
std::vector<ConfigEntry> read_config(const std::string& path);

}  // namespace nnfuzz
