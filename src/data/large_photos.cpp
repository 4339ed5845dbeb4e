#include "data/large_photos.h"

#include "image/packing.h"

namespace nnfuzz {
namespace {

// False for a JPEG file, and for a PNG file with neither that channel nor a transparent colour.
bool may_have_alpha(std::string_view file) {
  constexpr size_t kColourType = 25;
  if (!file.starts_with("\x89PNG")) return !file.starts_with("\xff\xd8");
  return (file.at(kColourType) & 4) != 0 || file.find("tRNS") != std::string_view::npos;
}

}  // namespace

Shape within(Shape shape, int limit) {
  const int64_t longer = std::max(shape.height, shape.width);
  const auto shrunk = [&](int64_t side) { return std::max<int>(side * limit / (2 * longer), 1); };
  return longer <= limit ? shape : Shape{shrunk(shape.height), shrunk(shape.width), shape.channels};
}

std::vector<uint8_t> LargePhotos::Copies::seen_in(const View& view) const {
  for (const auto& [own, bytes] : packed) {
    if (own == view) return unpack_image(view.shape, bytes);
  }
  const auto& [whole, bytes] = packed.front();
  std::vector<uint8_t> pixels(view.shape.size());
  place_image(whole.shape, unpack_image(whole.shape, bytes), view.shape,
              place(shape, view.shape, view.framing), view.framing.filter, pixels);
  return pixels;
}

void LargePhotos::offer(uint32_t row, std::string_view file, Shape shape, ConstPixels pixels,
                        int orientation, std::span<const std::pair<View, ConstPixels>> framed) {
  const View whole{within(shape, side_)};
  if (const std::scoped_lock guard(mutex_); whole.shape == shape || closed_ || kept_.contains(row))
    return;
  Copies copies{shape, orientation};
  if (may_have_alpha(file)) copies.alpha = framed.front().first.framing.alpha;
  std::vector<uint8_t> shrunk(whole.shape.size());
  fit_image(shape, pixels, whole.shape, whole.framing, shrunk);
  copies.packed.emplace_back(whole, pack_image(whole.shape, shrunk));
  for (const auto& [view, image] : framed)
    copies.packed.emplace_back(view, pack_image(view.shape, image));
  const std::scoped_lock guard(mutex_);
  kept_[row] = std::make_shared<const Copies>(std::move(copies));
}

std::shared_ptr<const LargePhotos::Copies> LargePhotos::find(uint32_t row, bool alpha) const {
  const std::scoped_lock guard(mutex_);
  const auto found = kept_.find(row);
  if (found == kept_.end() || found->second->alpha.value_or(alpha) != alpha) return nullptr;
  return found->second;
}

void LargePhotos::close() {
  const std::scoped_lock guard(mutex_);
  closed_ = true;
  kept_.clear();
}

}  // namespace nnfuzz
