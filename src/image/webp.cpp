#include <webp/decode.h>

#include "base/error.h"
#include "base/files.h"
#include "image/exif.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

std::string_view riff_chunk(std::string_view bytes, std::string_view name) {
  for (uint64_t at = 12; at + 8 <= bytes.size();) {
    const uint64_t size = integer_at(bytes, at + 4, 4);
    if (bytes.substr(at, 4) == name) return bytes.substr(at + 8, size);
    at += 8 + size + size % 2;
  }
  return {};
}

}  // namespace

bool is_lossy_webp(std::string_view bytes) { return !riff_chunk(bytes, "VP8 ").empty(); }

StoredImage decode_webp(std::string_view bytes, bool alpha) {
  const uint8_t* data = as_bytes(bytes).data();
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(data, bytes.size(), &features) == VP8_STATUS_OK) {
    if (features.has_animation != 0) throw InputError("is an animation, not a still image");
    alpha = alpha && features.has_alpha != 0;
    Image image = blank_image(features.height, features.width, alpha ? 4 : 3);
    if ((alpha ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
            data, bytes.size(), image.pixels.data(), image.pixels.size(),
            image.shape.channels * features.width) != nullptr) {
      return {alpha ? last_channel(image) : std::move(image),
              exif_orientation(riff_chunk(bytes, "EXIF"), riff_chunk(bytes, "XMP "))};
    }
  }
  throw InputError("is a damaged WebP image");
}

}  // namespace nnfuzz
