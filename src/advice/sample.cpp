#include "advice/sample.h"

#include "base/hash.h"
#include "data/large_photos.h"
#include "data/order.h"
#include "image/packing.h"
#include "image/reframing.h"

namespace nnfuzz {
namespace {

// Half of it still has more detail than any framing gives the model.
int longest_side_kept(const Model& model) {
  return 3 * std::max(model.shape().height, model.shape().width) + 200;
}

bool cuts(const Framing& framing) { return framing.kind == Framing::kCrop || framing.share > 0; }

}  // namespace

DataOptions options_for_sample(const Model& model, DataOptions options) {
  // A run may read its data for several models.
  options.shape = model.shape();
  options.framing = model.preprocess().framing;
  options.views = {{.shape = {longest_side_kept(model), longest_side_kept(model), 0}}};
  return options;
}

size_t most_sampled(const Model& model, bool photos) {
  constexpr size_t kMostPixels = 500'000'000;
  // Each is held whole, so more would make a large set need more memory than a small one.
  constexpr size_t kMostPhotos = 500;
  const size_t side = longest_side_kept(model);
  const size_t most =
      std::clamp<size_t>(kMostPixels / (side * side), 16, model.budgets().advice_images);
  return photos && !is_too_small_to_pack(model.shape()) ? std::min(most, kMostPhotos) : most;
}

void prepare_for_advice(std::span<const Model* const> models, const std::filesystem::path& data,
                        DataOptions& options) {
  int side = 0;
  for (const Model* model : models) side = std::max(side, longest_side_kept(*model));
  options.large_photos = std::make_shared<LargePhotos>(data, most_sampled(*models[0], true), side);
}

ModelSpec advised_spec(const Model& model) {
  ModelSpec spec = model.spec();
  if (!model.task().base.empty()) spec.task = model.task().base;
  return spec;
}

PredictionBatch slice_of(const PredictionBatch& batch, size_t index) {
  PredictionBatch one{.shape = batch.shape, .width = batch.width, .classes = batch.classes};
  one.resize(1);
  one.predicted[0] = batch.predicted[index];
  std::ranges::copy(batch.scores(index), one.all_scores.begin());
  if (batch.width > 0) return one;
  Annotation& found = one.annotations[0] = batch.annotations[index];
  for (Object& object : found.boxes) object.figure = nullptr;
  found.values = nullptr;
  return one;
}

AdviceSample::AdviceSample(const AdviceRequest& request, const DataReader& reader)
    : request_(&request), view_(request.model.view()), class_names_(reader.info().class_names) {
  const size_t most = most_sampled(request.model, reader.file(0) != nullptr);
  rows_ = spread_rows(reader.info().rows, std::min(most, reader.info().rows), reader.labels());
}

void AdviceSample::read(DataReader& reader) {
  // Going back to the start of an archive costs a pass over it, so the rows rise throughout.
  constexpr size_t kStep = 64;
  Samples batch;
  for (size_t first = 0; first < rows_.size(); first += kStep) {
    request_->check_time();
    reader.read_rows(std::span(rows_).subspan(first, std::min(kStep, rows_.size() - first)), batch);
    keep(batch, nullptr);
  }
}

void AdviceSample::keep(const Samples& batch, const PredictionBatch* results) {
  for (size_t i = 0; i < batch.size(); ++i) {
    if (!std::ranges::binary_search(rows_, batch.rows[i])) continue;
    // Copies of a photo would make a chance result look sure. Images of one colour stay, since
    // they may be drawings in the alpha channel.
    if (!is_flat(batch.images.shape, batch.images[i]) &&
        !hashes_.insert(hash_bytes(batch.images[i])).second)
      continue;
    items_.push_back({batch.rows[i],
                      batch.annotation(i),
                      {batch.images[i].begin(), batch.images[i].end()},
                      batch.images.photos[i]});
    if (results != nullptr) items_.back().output = slice_of(*results, i);
  }
}

bool AdviceSample::frames_alike(const Framing& a, const Framing& b) const {
  return a.alpha == b.alpha && std::ranges::all_of(items_, [&](const Item& item) {
           const Shape stored = item.photo.shape;
           const bool fits =
               stored.height == view_.shape.height && stored.width == view_.shape.width;
           return fits || (a.filter == b.filter &&
                           place(stored, view_.shape, a) == place(stored, view_.shape, b));
         });
}

void AdviceSample::read_other_channels() {
  if (!other_channels_.empty()) return;
  Console silent = Console::silent();
  DataOptions options = options_for_sample(request_->model, request_->options);
  options.framing.alpha = !options.framing.alpha;
  Samples batch;
  open_data(request_->data, options, request_->pool, silent)->read_rows(rows_, batch);
  for (const Item& item : items_) {
    const size_t at = std::ranges::find(batch.rows, item.row) - batch.rows.begin();
    other_channels_.push_back(at < batch.size() ? batch.images.photos[at] : item.photo);
  }
}

void AdviceSample::framed(size_t at, const Framing& framing, Pixels image) const {
  if (framing == view_.framing) {
    std::ranges::copy(items_[at].pixels, image.begin());
    return;
  }
  const Photo& photo =
      framing.alpha == view_.framing.alpha ? items_[at].photo : other_channels_[at];
  const FramedPhoto& whole = photo.framed->front();
  place_image(whole.view.shape, whole.pixels, view_.shape, place(photo.shape, view_.shape, framing),
              framing.filter, image);
}

Annotation AdviceSample::carried_back(size_t at, const Framing& framing, Annotation found) const {
  if (framing == view_.framing) return found;
  // A Reframing is exact when it starts from the image that holds the whole photo.
  const Photo& present = items_[at].photo;
  if (!cuts(view_.framing))
    return Reframing(view_.shape, &present, {view_.shape, framing}).to_image(std::move(found));
  const Photo other{present.shape, place(present.shape, view_.shape, framing)};
  return Reframing(view_.shape, &other, view_).to_view(std::move(found));
}

}  // namespace nnfuzz
