#include "campaign/sweep_images.h"

#include <algorithm>

#include "base/bytes.h"

namespace nnfuzz {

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
    : store_(&store), open_(std::move(open)), order_(stored_order(store)) {}

std::shared_ptr<SweptImage> SweepImages::first_visit(size_t index) {
  if (index >= block_end_) {
    // Blocks start small, for small budgets, and grow, since each is a pass over a compressed file.
    constexpr size_t kFirstBlock = 64;
    constexpr size_t kLargestBlock = 4096;
    constexpr size_t kBlockBytes = size_t{32} << 20;
    const size_t most = std::min(kLargestBlock, 1 + kBlockBytes / store_->settings().shape.size());
    block_end_ = std::min(index + std::min(kFirstBlock + index, most), order_.size());
    std::vector<uint32_t> rows;
    for (size_t i = index; i < block_end_; ++i) rows.push_back(order_[i].row);
    std::ranges::sort(rows);
    if (!reader_) reader_ = open_();
    reader_->read_rows(rows, block_);
  }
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
  image->framed = block_.images.photos[place].framed;
  return unsaved_[row] = image;
}

std::shared_ptr<SweptImage> SweepImages::later_visit(size_t index) const {
  const uint32_t row = order_[index].row;
  if (const auto found = unsaved_.find(row); found != unsaved_.end()) return found->second;
  std::optional<Seed> stored = store_->seed(row);
  return stored ? std::make_shared<SweptImage>(std::move(*stored)) : nullptr;
}

void SweepImages::save(RunStore& store) const {
  for (const auto& [row, image] : unsaved_) store.add(std::span(&image->seed, 1));
}

}  // namespace nnfuzz
