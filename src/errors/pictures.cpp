#include "errors/pictures.h"

#include <absl/strings/escaping.h>

#include <ranges>

#include "image/codec.h"
#include "image/resize.h"

namespace nnfuzz {
namespace {

constexpr size_t kFirstSuspects = 150;
constexpr size_t kExamplesOfASlice = 12;
constexpr int kExactSide = 64;  // up to which a picture keeps every pixel
constexpr int kPictureQuality = 72;
// About what a photo takes, at that quality and in base 64.
constexpr double kBytesAPixel = 0.27;
constexpr double kBytesAPicture = 900;

class ImageQueue {
 public:
  void add(const ReviewedImage* image) {
    if (queued_.insert(image).second) images_.push_back(image);
  }
  std::vector<const ReviewedImage*> take() { return std::move(images_); }

 private:
  std::vector<const ReviewedImage*> images_;
  std::set<const ReviewedImage*> queued_;
};

// Each cell's surest mistake, from the fullest cell on, and then each one's second, and so on.
void queue_by_cell(const Analysis& analysis, ImageQueue& queue) {
  std::map<std::pair<int32_t, int32_t>, std::multimap<float, const ReviewedImage*, std::greater<>>>
      cells;
  for (const ReviewedImage& image : analysis.census.images) {
    for (const Pairing& one : image.review.pairings) {
      if (one.error) cells[{one.label, one.predicted}].emplace(one.score, &image);
    }
  }
  std::multimap<size_t, const ReviewedImage*> by_turn;
  for (const ConfusionCell& cell : analysis.classes.cells) {
    size_t turn = 0;
    for (const auto& [score, image] : cells[{cell.label, cell.predicted}])
      by_turn.emplace(turn++, image);
  }
  for (const auto& [turn, image] : by_turn) queue.add(image);
}

std::string picture_of(const Census& census, const ReviewedImage& image, ConstPixels pixels,
                       int side) {
  const Image photo = cut_out(census.window(image), census.shape, pixels);
  const int longest = std::max({photo.shape.height, photo.shape.width, side});
  const Shape shown{std::max(photo.shape.height * side / longest, 1),
                    std::max(photo.shape.width * side / longest, 1), photo.shape.channels};
  std::vector<uint8_t> shrunk(shown.size());
  fit_image(photo.shape, photo.pixels, shown, {}, shrunk);
  return absl::Base64Escape(std::max(shown.height, shown.width) <= kExactSide
                                ? encode_png(shown, shrunk)
                                : encode_jpeg(shown, shrunk, kPictureQuality));
}

// Boxes and regions need more pixels than a label does.
int side_for(size_t pictures, size_t room, bool located) {
  const double pixels = std::max(ratio(room, pictures) - kBytesAPicture, 0.0) / kBytesAPixel;
  return static_cast<int>(
      std::clamp(std::sqrt(pixels), located ? 288.0 : 128.0, located ? 640.0 : 256.0));
}

}  // namespace

std::vector<const ReviewedImage*> images_to_show(const Analysis& analysis) {
  ImageQueue queue;
  for (const Suspect& suspect : analysis.suspects | std::views::take(kFirstSuspects))
    queue.add(suspect.image);
  for (const WeakSlice& slice : analysis.slices) {
    const auto has_one = [&](const ReviewedImage& image) {
      return std::ranges::any_of(image.review.pairings, [&](const Pairing& one) {
        return one.error && slice.has(image, one);
      });
    };
    for (const ReviewedImage& image :
         analysis.census.images | std::views::filter(has_one) | std::views::take(kExamplesOfASlice))
      queue.add(&image);
  }
  queue_by_cell(analysis, queue);
  return queue.take();
}

std::vector<std::string> draw_pictures(const Analysis& analysis,
                                       std::span<const ReviewedImage* const> images, size_t room,
                                       DataReader& reader, WorkerPool& pool) {
  const Census& census = analysis.census;
  const int side = side_for(images.size(), room, analysis.model->task().parts.located());
  const size_t step = std::clamp<size_t>((size_t{32} << 20) / census.shape.size(), 1, 1024);
  std::vector<std::string> pictures;
  size_t spent = 0;
  while (pictures.size() < images.size()) {
    const auto block =
        images.subspan(pictures.size(), std::min(step, images.size() - pictures.size()));
    std::vector<uint32_t> rows;
    for (const ReviewedImage* image : block) {
      if (image->pixels.empty()) rows.push_back(image->row);
    }
    std::ranges::sort(rows);
    Samples again;
    if (!rows.empty()) reader.read_rows(rows, again);
    std::vector<std::string> drawn(block.size());
    pool.run(block.size(), [&](int /*worker*/, size_t i) {
      const size_t place = std::ranges::find(again.rows, block[i]->row) - again.rows.begin();
      const ConstPixels pixels =
          place < again.size() ? again.images[place] : ConstPixels(block[i]->pixels);
      if (!pixels.empty()) drawn[i] = picture_of(census, *block[i], pixels, side);
    });
    for (std::string& picture : drawn) {
      spent += picture.size();
      if (spent > room) return pictures;
      pictures.push_back(std::move(picture));
    }
  }
  return pictures;
}

}  // namespace nnfuzz
