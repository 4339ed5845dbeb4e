// What everyday handling does to an image; see measures.h.
#include "base/random.h"
#include "generator/measures.h"
#include "image/codec.h"
#include "transform/kernels.h"

namespace nnfuzz {

Images shifted_by_a_pixel(ImageSpan images, uint64_t key) {
  Images shifted{images.shape, {}};
  shifted.resize(images.count);
  Filters filters(images.shape);
  Random random(key);
  for (size_t i = 0; i < images.count; ++i) {
    Affine map;
    while (map.x0 == 0 && map.y0 == 0) {
      map.x0 = random.between(-1, 1) * Affine::kOne;
      map.y0 = random.between(-1, 1) * Affine::kOne;
    }
    filters.warp(images[i], map, shifted[i]);
  }
  return shifted;
}

Images through_jpeg(ImageSpan images) {
  constexpr int kQuality = 75;
  Images read{images.shape, {}};
  for (size_t i = 0; i < images.count; ++i)
    read.add(decode_image(encode_jpeg(images.shape, images[i], kQuality), "a JPEG").pixels);
  return read;
}

}  // namespace nnfuzz
