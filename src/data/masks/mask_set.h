// The mask of each image in a set: from a file, or drawn from its outlines.
#pragma once

#include <optional>
#include <set>

#include "data/masks/mask_classes.h"

namespace nnfuzz {

class MaskSet {
 public:
  // Takes the form's regions, unless its images have files of masks.
  MaskSet(DataForm& form, const DataRequest& request);

  bool empty() const { return !classes_; }
  const MatchedClasses& classes() const { return classes_->matched(); }
  uint64_t hash(uint64_t start) const;
  // Empty if the row has none.
  std::filesystem::path file(uint32_t row) const { return files_.empty() ? "" : files_[row]; }
  bool has(uint32_t row) const { return !drawn_.empty() || !file(row).empty(); }

  // Any thread may call the rest. They throw InputError for a mask that cannot be read.

  // The size that the row's labels give its image.
  BoxedImage frame(uint32_t row) const;
  std::set<int32_t> classes_in(uint32_t row) const;
  // The mask of an image of `shape`, in which the upright photo lies at that place. `turn` gives
  // the EXIF orientation that labels of some size have yet to follow.
  std::vector<uint8_t> placed(uint32_t row, Shape photo, const Placement& place, Shape shape,
                              const std::function<int(const BoxedImage&)>& turn) const;

 private:
  void find_files(const ImageRows& images, const DataRequest& request);
  void study_files(const DataRequest& request);

  std::vector<std::filesystem::path> files_;
  std::vector<BoxedImage> drawn_;
  std::optional<MaskClasses> classes_;
};

}  // namespace nnfuzz
