// Gives each image its tags, boxes or mask, in the pixels of the image as it is handed out.
#pragma once

#include <optional>
#include <set>

#include "data/dataset.h"
#include "data/form.h"
#include "data/masks/mask_set.h"

namespace nnfuzz {

class Annotator {
 public:
  // Takes the form's boxes, or its labels as sets. Finds each image's mask.
  Annotator(DataForm& form, const DataRequest& request);

  bool labelled() const { return !boxes_.empty() || masks_; }
  bool has_labels(uint32_t row) const { return masks_ ? masks_->has(row) : !boxes_.empty(); }
  const MatchedClasses& classes() const { return classes_; }
  uint64_t hash() const;
  // Whether every image has one tag, and no box.
  bool has_one_label_each() const;
  // By class; empty unless masks or key points are wanted.
  std::map<int32_t, FigureCount> count_figures() const;
  // Empty if the row has none.
  std::filesystem::path mask_file(uint32_t row) const { return masks_ ? masks_->file(row) : ""; }
  // Those in the row's labels; none if they cannot be read. Any thread may call it.
  std::set<int32_t> classes_in(uint32_t row) const;

  // Labels may be for a photo as it is stored, or as EXIF turns it. Their size shows which, unless
  // the photo is square or upside down. If one of these rows is, this asks the set's other photos.
  void study_turns(ImageRows& images, std::span<const uint32_t> rows, std::span<const Photo> photos,
                   WorkerPool& pool, Console& console);

  // For a row that has been read. Throws InputError for labels that do not fit. Any thread may call
  // it.
  Annotation annotate(const ImageRows& images, uint32_t row, Shape stored, Shape shape) const;

 private:
  void take_sets(StoredLabels labels, const DataRequest& request);
  // The size that the row's labels give its image, if any.
  BoxedImage frame(uint32_t row) const;
  // The orientation that these labels have yet to follow.
  int turn_of(const BoxedImage& labels, Shape photo, int orientation) const;

  DataOptions options_;
  std::string name_;
  std::vector<BoxedImage> boxes_;
  uint64_t boxes_hash_ = 0;  // with their copies, as stored runs have it
  std::optional<MaskSet> masks_;
  MatchedClasses classes_;
  std::optional<bool> as_stored_;  // see study_turns
};

}  // namespace nnfuzz
