// Finds the file that holds an image's mask.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "data/image_index.h"
#include "data/options.h"

namespace nnfuzz {

class MaskFiles {
 public:
  // Looks in the options' folder of masks, or else in the usual places. Throws InputError.
  explicit MaskFiles(const DataOptions& options);

  // For the image at `path`, which DATA calls `file`. Empty if it has none.
  std::filesystem::path find(const std::filesystem::path& path, const std::string& file);

 private:
  struct Folder {
    std::filesystem::path path;
    ImageIndex index;
    std::vector<std::string> endings;  // those that any of its files has
  };

  Folder folder_at(const std::filesystem::path& path, bool deep, bool has_photos) const;
  // Those that may have the mask of the image at this path.
  std::span<const Folder> folders_for(const std::filesystem::path& image);

  std::vector<std::string> endings_;  // that a mask's name may add to its image's, the best first
  std::optional<Folder> given_;
  std::unordered_map<std::string, std::vector<Folder>> usual_;  // by the folder of images
};

// Removes the files that are masks of the others. Returns whether there are any masks.
bool set_masks_aside(const std::filesystem::path& root, std::vector<std::string>& files,
                     const DataOptions& options);

// Whether the model has all of Cityscapes' classes, and not only the 19 that are scored.
bool has_cityscapes_ids(const DataOptions& options);

}  // namespace nnfuzz
