// How an export frames a run's images.
#pragma once

#include "image/reframing.h"
#include "store/run_store.h"

namespace nnfuzz {

// An export holds what the main model was given, though a run may hold whole photos. Where the run
// left a letterbox's bars alone, `may_crop` leaves them out.
class ExportFraming {
 public:
  ExportFraming(const RunStore& store, bool may_crop);

  // Whether the model's images have bars.
  bool is_letterboxed() const { return view_.framing.pads() && !photos_.empty(); }
  // These are of the images that were made from that seed, as they are exported.
  Shape shape(int64_t seed) const { return view_of(seed).shape; }
  Box photo_box(int64_t seed) const;
  void apply(int64_t seed, ConstPixels image, Pixels exported) const;
  Box carry(int64_t seed, const Box& box) const;
  Annotation carry(int64_t seed, const Annotation& truth) const;

 private:
  Window window_of(int64_t seed) const;
  View view_of(int64_t seed) const;
  // Empty if the run's image is exported as it is.
  std::optional<Reframing> reframing(int64_t seed) const;

  const RunSettings* settings_;
  View view_;
  bool crops_;
  std::map<int64_t, Photo> photos_;  // the known ones, by row
};

}  // namespace nnfuzz
