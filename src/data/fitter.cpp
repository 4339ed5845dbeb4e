#include "data/fitter.h"

#include "data/large_photos.h"
#include "data/order.h"
#include "image/packing.h"

namespace nnfuzz {

Fitter::Fitter(const std::filesystem::path& data, const DataOptions& options, Shape shape,
               ImageRows& rows, std::span<const int32_t> labels)
    : own_{shape, options.framing}, views_(options.views), rows_(&rows) {
  if (!options.large_photos || options.large_photos->data() != data || rows.file(0) == nullptr)
    return;
  large_ = options.large_photos;
  if (!takes_copies())
    sampled_ = spread_rows(rows.count, std::min(large_->count(), rows.count), labels);
}

bool Fitter::takes_copies() const {
  return large_ && views_.size() == 1 && views_[0].shape.channels == 0 &&
         views_[0].shape.width <= large_->side();
}

std::vector<FramedPhoto> Fitter::views_of(Shape photo) const {
  std::vector<FramedPhoto> all;
  all.reserve(views_.size());
  for (const auto& [shape, framing] : views_)
    all.push_back({{shape.channels > 0 ? shape : within(photo, shape.width), framing}});
  return all;
}

Photo Fitter::photo_of(Shape shape, std::vector<FramedPhoto> framed) const {
  return {shape, place(shape, own_.shape, own_.framing),
          framed.empty() ? nullptr
                         : std::make_shared<const std::vector<FramedPhoto>>(std::move(framed))};
}

bool Fitter::take_copy(uint32_t row, Pixels image, Photo& photo) const {
  const auto copies = large_->find(row, own_.framing.alpha);
  if (!copies) return false;
  rows_->note_orientation(row, copies->orientation);
  std::vector<FramedPhoto> framed = views_of(copies->shape);
  for (FramedPhoto& one : framed) one.pixels = copies->seen_in(one.view);
  std::ranges::copy(copies->seen_in(own_), image.begin());
  photo = photo_of(copies->shape, std::move(framed));
  return true;
}

Photo Fitter::fit(uint32_t row, std::string_view file, Shape shape, ConstPixels pixels,
                  Pixels image) const {
  fit_image(shape, pixels, own_.shape, own_.framing, image);
  std::vector<FramedPhoto> framed = views_of(shape);
  for (FramedPhoto& one : framed) {
    one.pixels.resize(one.view.shape.size());
    fit_image(shape, pixels, one.view.shape, one.view.framing, one.pixels);
  }
  if (std::ranges::binary_search(sampled_, row)) {
    std::vector<std::pair<View, ConstPixels>> all{{own_, image}};
    for (const FramedPhoto& one : framed) all.emplace_back(one.view, one.pixels);
    large_->offer(row, file, shape, pixels, rows_->orientation(row), all);
  }
  return photo_of(shape, std::move(framed));
}

void Fitter::read(std::span<const uint32_t> rows, WorkerPool& pool, Samples& batch,
                  std::span<std::string> problems) const {
  Images& images = batch.images;
  images.shape = own_.shape;
  images.resize(rows.size());
  images.photos.assign(rows.size(), {});
  const bool packs = batch.wants_packed && !is_too_small_to_pack(own_.shape);
  batch.packed.assign(packs ? rows.size() : 0, {});
  if (takes_copies() && !packs)
    pool.run(rows.size(), [&](int, size_t i) { take_copy(rows[i], images[i], images.photos[i]); });

  std::vector<size_t> places;
  std::vector<uint32_t> unread;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (images.photos[i].is_known()) continue;
    places.push_back(i);
    unread.push_back(rows[i]);
  }
  const auto take = [&](size_t k, Shape shape, ConstPixels pixels, std::string_view file) {
    const size_t i = places[k];
    images.photos[i] = fit(rows[i], file, shape, pixels, images[i]);
    if (packs) batch.packed[i] = pack_image(own_.shape, images[i], {file, shape, own_.framing});
  };
  std::vector<std::string> found(unread.size());
  rows_->read(unread, own_.framing.alpha, pool, take, found);
  for (size_t k = 0; k < found.size(); ++k) problems[places[k]] = std::move(found[k]);
}

}  // namespace nnfuzz
