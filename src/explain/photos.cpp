#include "explain/photos.h"

#include <set>

#include "base/hash.h"
#include "data/order.h"

namespace nnfuzz {

std::vector<Photo> read_photos(const std::filesystem::path& data, DataOptions options, size_t most,
                               uint64_t seed, WorkerPool& pool, Console& console) {
  constexpr int kLongestSide = 4096;
  constexpr size_t kMostBytes = size_t{1} << 30;
  constexpr size_t kFirstPhotos = 8;
  options.views = {{.shape = {kLongestSide, kLongestSide, 0}}};
  const auto reader = open_data(data, options, pool, console);
  const std::vector<uint32_t> order =
      stratified_order(std::vector<int32_t>(reader->info().rows), seed);
  std::vector<Photo> photos;
  std::set<uint64_t> hashes;
  size_t bytes = 0;
  for (size_t first = 0;
       first < std::min(order.size(), 8 * most) && photos.size() < most && bytes < kMostBytes;) {
    const size_t room =
        bytes == 0 ? kFirstPhotos : 1 + (kMostBytes - bytes) / (bytes / photos.size());
    const size_t count = std::min({room, most - photos.size(), order.size() - first});
    std::vector<uint32_t> rows(&order[first], &order[first] + count);
    std::ranges::sort(rows);
    Samples batch;
    reader->read_rows(rows, batch);
    // In their random order, since both halves have to be alike.
    for (const uint32_t row : std::span(order).subspan(first, count)) {
      const size_t place = std::ranges::lower_bound(batch.rows, row) - batch.rows.begin();
      if (place == batch.size() || batch.rows[place] != row ||
          !hashes.insert(hash_bytes(batch.images[place])).second)
        continue;
      bytes += photos.emplace_back(batch.images.photos[place]).framed->front().pixels.size();
    }
    first += count;
  }
  return photos;
}

}  // namespace nnfuzz
