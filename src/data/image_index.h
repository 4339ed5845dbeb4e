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
  // Those with which any image's name or stem ends, in any case.
  std::vector<std::string> endings_among(const std::vector<std::string>& endings) const;

 private:
  // The folders of a file, from its own outwards, and its path.
  using Entry = std::pair<std::string, std::string>;

  std::unordered_map<std::string, std::vector<Entry>> files_;  // by name and by stem; each in order
};

}  // namespace nnfuzz
