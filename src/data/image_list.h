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
  // By row.
  explicit ImageFinder(const std::vector<std::string>& files);

  // By the longest end of the path that DATA has, else by the name without its extension, with any
  // zeros before a number left out, else by the path in any case. Empty if that is of no image, or
  // of several.
  std::optional<uint32_t> find(const std::string& name) const;
  // By row: the place of the name that fits it best, or -1. Throws InputError if two of the names
  // in `file` fit one image equally well.
  std::vector<int32_t> places_of(const std::vector<std::string>& names,
                                 const std::string& file) const;

 private:
  // Its row, and the length of the end of the path that matched.
  std::optional<std::pair<uint32_t, size_t>> match(std::string name) const;

  static constexpr uint32_t kSeveral = UINT32_MAX;

  size_t rows_;
  std::unordered_map<std::string, uint32_t> by_path_;
  std::unordered_map<std::string, uint32_t> by_stem_;
  std::unordered_map<std::string, uint32_t> in_any_case_;
};

// Throws InputError if the file is missing, or is a spreadsheet's own file.
void require_text_table(const std::filesystem::path& file);

struct ListedImage {
  uint32_t row = 0;
  std::string label;  // as it is written; often empty
  size_t line = 0;
};

// A CSV with a `row` or an `image` column, and a `label` one if that is needed; lines with no label
// are then left out. Where DATA has files, an image's name counts before its row. Throws
// InputError.
std::vector<ListedImage> read_image_list(const std::filesystem::path& file,
                                         const DataReader& reader, bool needs_labels);

// What the `image` column holds for that row.
std::string image_name(const std::string& file, uint32_t row);

}  // namespace nnfuzz
