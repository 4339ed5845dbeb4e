#include "campaign/sweep_images.h"

#include <algorithm>

#include "base/bytes.h"
#include "campaign/bytes_held.h"
#include "campaign/sweep_schedule.h"

namespace nnfuzz {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;

// Whether holding every image costs little memory, and saves unpacking each again and again.
bool can_keep_all(const RunSettings& settings, size_t images) {
  constexpr size_t kMostImages = 256;
  return settings.sweep.cells() > kCellsPerVisit && images <= kMostImages &&
         images * settings.shape.size() <= 128 * kMebibyte;
}

}  // namespace

std::string encode_order(const std::vector<SweptRow>& order) {
  std::string bytes;
  for (const auto [row, label] : order) {
    put_number(bytes, row);
    put_number(bytes, label);
  }
  return bytes;
}

std::vector<SweptRow> stored_order(const RunStore& store) {
  std::vector<SweptRow> order;
  const std::string stored = store.get(stored::kOrder);
  for (std::string_view bytes = stored; !bytes.empty();)
    order.push_back({take_number<uint32_t>(bytes), take_number<int32_t>(bytes)});
  if (order.empty()) store.damaged("it lists no images");
  return order;
}

SweepImages::SweepImages(const RunStore& store, OpenData open)
    : store_(&store),
      open_(std::move(open)),
      order_(stored_order(store)),
      keeps_all_(can_keep_all(store.settings(), order_.size())) {}

uint64_t SweepImages::most_inputs(size_t workers) const {
  // With fewer, the workers would spend much of a round waiting for the last of them.
  constexpr size_t kImagesPerWorker = 12;
  constexpr size_t kLeastChunksPerWorker = 2;
  const RunSettings& settings = store_->settings();
  const size_t images = std::max(8 * kMebibyte / settings.shape.size(), kImagesPerWorker * workers);
  const size_t inputs = images * std::clamp<size_t>(settings.sweep.cells(), 1, kCellsPerVisit);
  const size_t busy = settings.chunk * workers;
  return busy * std::max(inputs / busy, kLeastChunksPerWorker);
}

void SweepImages::read_block(size_t index) {
  if (!reader_) reader_ = open_();
  // Blocks start small, for small budgets. Those of arrays grow, since each is a pass over a
  // compressed file.
  constexpr size_t kFirstBlock = 64;
  const size_t largest = reader_->file(0) != nullptr ? 2 * kFirstBlock : 4096;
  const size_t most = std::min(largest, 1 + 32 * kMebibyte / store_->settings().shape.size());
  block_end_ = std::min(index + std::min(kFirstBlock + index, most), order_.size());
  std::vector<uint32_t> rows;
  for (size_t i = index; i < block_end_; ++i) rows.push_back(order_[i].row);
  std::ranges::sort(rows);
  block_.wants_packed = true;
  reader_->read_rows(rows, block_);
}

std::shared_ptr<SweptImage> SweepImages::first_visit(size_t index) {
  if (index >= block_end_) read_block(index);
  const auto [row, label] = order_[index];
  const size_t place = std::ranges::lower_bound(block_.rows, row) - block_.rows.begin();
  if (place == block_.size() || block_.rows[place] != row) return nullptr;
  const auto image = std::make_shared<SweptImage>(
      Seed{.row = row, .truth = {block_.annotation(place), label != kNoLabel}});
  image->surveyed = image->survey.get_future();
  // Class labels are kept in the order, so the data need not be read with the same flags again.
  if (block_.annotations.empty()) image->seed.truth.annotation.label = label;
  if (!block_.names.empty()) image->seed.name = block_.names[place];
  image->seed.pixels.assign(block_.images[place].begin(), block_.images[place].end());
  image->seed.photo = block_.images.photos[place].outline();
  image->framed = std::move(block_.images.photos[place].framed);
  if (!block_.packed.empty()) image->packed = std::move(block_.packed[place]);
  met_.push_back(image.get());
  return held_[row] = unsaved_[row] = image;
}

std::shared_ptr<SweptImage> SweepImages::later_visit(size_t index) {
  const uint32_t row = order_[index].row;
  if (const auto found = held_.find(row); found != held_.end()) return found->second;
  std::shared_ptr<SweptImage> image;
  if (const auto found = unsaved_.find(row); found != unsaved_.end()) {
    image = found->second;
  } else if (std::optional<StoredSeed> stored = store_->stored_seed(row)) {
    image = std::make_shared<SweptImage>(std::move(stored->seed), std::move(stored->packed));
  } else {
    return nullptr;
  }
  if (image->seed.pixels.empty()) to_unpack_.push_back(image.get());
  return held_[row] = image;
}

void SweepImages::unpack(SweptImage& image) const {
  const std::scoped_lock guard(image.unpacking);
  if (image.seed.pixels.empty()) store_->unpack(image.packed, image.seed);
}

void SweepImages::end_round() {
  for (const auto& [row, image] : held_) {
    if (!keeps_all_ && !image->packed.empty()) image->seed.pixels = std::vector<uint8_t>();
  }
  for (const SweptImage* image : met_)
    unsaved_bytes_ += bytes_held(image->seed) + image->packed.size();
  met_.clear();
  to_unpack_.clear();
  if (!keeps_all_) held_.clear();
}

void SweepImages::save(RunStore& store) const {
  for (const auto& [row, image] : unsaved_) {
    const std::string_view packed = image->packed;
    store.add(std::span(&image->seed, 1), [&](const Seed&) { return packed; });
  }
}

void SweepImages::saved() {
  unsaved_.clear();
  unsaved_bytes_ = 0;
}

}  // namespace nnfuzz
