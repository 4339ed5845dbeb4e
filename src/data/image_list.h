// A user's list of some of the images of DATA, such as those that they have labelled.
#pragma once

#include <optional>
#include <unordered_map>

#include "data/dataset.h"

namespace nnfuzz {

// Finds an image by its file, as another machine or tool may name it.
class ImageFinder {
 public:
  explicit ImageFinder(const DataReader& reader);

  // By the longest end of the path that DATA has, else by the name without its extension, with any
  // zeros before a number left out. Empty if that is of no image, or of several.
  std::optional<uint32_t> find(std::string name) const;

 private:
  static constexpr uint32_t kSeveral = UINT32_MAX;

  std::unordered_map<std::string, uint32_t> by_path_;
  std::unordered_map<std::string, uint32_t> by_stem_;
};

struct ListedImage {
  uint32_t row = 0;
  std::string label;  // as it is written; often empty
  size_t line = 0;
};

// A CSV with a `row` or an `image` column, and a `label` one if that is needed. Where DATA has
// files, an image's name counts before its row. Throws InputError.
std::vector<ListedImage> read_image_list(const std::filesystem::path& file,
                                         const DataReader& reader, bool needs_labels);

// What the `image` column holds for that row.
std::string image_name(const std::string& file, uint32_t row);

}  // namespace nnfuzz
