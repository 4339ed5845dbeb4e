// Finds images by what tables call them: a name with no folder or extension, a path from another
// machine, a URL.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

namespace nnfuzz {

class ImageIndex {
 public:
  // Of the images in `root`, and with `deep` of those below it.
  ImageIndex(const std::filesystem::path& root, bool deep);

  // Those that match `name` best, as paths from the root. Several mean that it is ambiguous.
  std::vector<std::string> find(std::string_view name) const;

 private:
  std::unordered_map<std::string, std::vector<std::string>> files_;  // by name, and by stem
};

}  // namespace nnfuzz
