// The mask of each image in a set: from a file, or drawn from its outlines.
#pragma once

#include <optional>
#include <set>

#include "data/masks/drawings.h"
#include "data/masks/mask_classes.h"

namespace nnfuzz {

class MaskSet {
 public:
  // Takes the form's drawings, or else finds its images' files of masks.
  MaskSet(const DataForm& form, const DataRequest& request);

  bool empty() const { return !classes_; }
  const MatchedClasses& classes() const { return classes_->matched(); }
  uint64_t hash() const { return drawn_ ? drawn_->hash : files_->hash; }
  // Empty if the row has none.
  std::filesystem::path file(uint32_t row) const { return drawn_ ? "" : files_->paths[row]; }
  bool has(uint32_t row) const { return drawn_ || !files_->paths[row].empty(); }

  // Any thread may call the rest. They throw InputError for a mask that cannot be read.

  // The size that the row's labels give its image.
  BoxedImage frame(uint32_t row) const;
  std::set<int32_t> classes_in(uint32_t row) const;
  // The mask of an image of `shape`, in which the upright photo lies at that place. `turn` gives
  // the EXIF orientation that labels of some size have yet to follow.
  std::vector<uint8_t> placed(uint32_t row, Shape photo, const Placement& place, Shape shape,
                              const std::function<int(const BoxedImage&)>& turn) const;

 private:
  struct Files {
    std::vector<std::string> paths;  // by row; none if no image has a mask
    std::filesystem::path first;
    std::vector<MaskTally> sample;
    uint64_t hash = 0;
  };

  static Files find_files(const ImageRows& images, const DataRequest& request);
  void study_files(const DataRequest& request);

  // One of these is null.
  std::shared_ptr<const Files> files_;
  std::shared_ptr<const Drawings> drawn_;
  std::optional<MaskClasses> classes_;
};

}  // namespace nnfuzz
