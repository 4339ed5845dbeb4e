// Brings the rows of DATA to the shape and views that a reader hands out. Private to this folder.
#pragma once

#include "data/dataset.h"
#include "data/form.h"

namespace nnfuzz {

class Fitter {
 public:
  // `labels` are by row, or none. The rows outlive it.
  Fitter(const std::filesystem::path& data, const DataOptions& options, Shape shape,
         ImageRows& rows, std::span<const int32_t> labels);

  // Gives the batch an image, a photo and any packed form for each row, as ImageRows::read does.
  void read(std::span<const uint32_t> rows, WorkerPool& pool, Samples& batch,
            std::span<std::string> problems) const;

 private:
  // Whether it wants no more of a large photo than a small copy.
  bool takes_copies() const;
  std::vector<FramedPhoto> views_of(Shape photo) const;
  Photo photo_of(Shape shape, std::vector<FramedPhoto> framed) const;
  // False if there is no such copy.
  bool take_copy(uint32_t row, Pixels image, Photo& photo) const;
  Photo fit(uint32_t row, std::string_view file, Shape shape, ConstPixels pixels,
            Pixels image) const;

  View own_;
  std::vector<View> views_;
  ImageRows* rows_;
  std::shared_ptr<LargePhotos> large_;  // null unless they are of this data
  std::vector<uint32_t> sampled_;       // the rows of which `large_` is to keep copies
};

}  // namespace nnfuzz
