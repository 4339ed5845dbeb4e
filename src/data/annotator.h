// Gives each image its tags, boxes or mask, in the pixels of the image as it is handed out.
#pragma once

#include <map>
#include <set>

#include "data/form.h"

namespace nnfuzz {

class Annotator {
 public:
  // Takes the form's boxes, or its labels as sets. Finds each image's mask.
  Annotator(DataForm& form, const DataRequest& request);

  bool labelled() const { return !boxes_.empty() || !masks_.empty(); }
  const MatchedClasses& classes() const { return classes_; }
  uint64_t hash() const;
  // Whether every image has one tag, and no box.
  bool has_one_label_each() const;
  // Empty if the row has none.
  std::filesystem::path mask_file(uint32_t row) const { return masks_.empty() ? "" : masks_[row]; }
  // Those in the row's labels; none if they cannot be read. Any thread may call it.
  std::set<int32_t> classes_in(uint32_t row) const;

  // Throws InputError for a mask that does not fit. Any thread may call it.
  Annotation annotate(uint32_t row, Shape stored, Shape shape) const;

 private:
  void take_sets(StoredLabels labels, const DataRequest& request);
  void find_masks(const ImageRows& images, const DataRequest& request);
  uint8_t class_of(ConstPixels pixel, const std::filesystem::path& file) const;
  std::vector<uint8_t> placed_mask(const std::filesystem::path& file, Shape stored,
                                   const Placement& place, Shape shape) const;

  DataOptions options_;
  std::vector<BoxedImage> boxes_;
  std::vector<std::filesystem::path> masks_;
  std::map<uint32_t, std::string> unmasked_;  // images, by row
  bool white_masks_ = false;  // they show one class in white, and hold no class numbers
  MatchedClasses classes_;
};

}  // namespace nnfuzz
