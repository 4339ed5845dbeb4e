#include <webp/decode.h>

#include "base/error.h"
#include "base/files.h"
#include "image/exif.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

std::string_view exif_chunk(std::string_view bytes) {
  for (uint64_t at = 12; at + 8 <= bytes.size();) {
    const uint64_t size = integer_at(bytes, at + 4, 4);
    if (bytes.substr(at, 4) == "EXIF") return bytes.substr(at + 8, size);
    at += 8 + size + size % 2;
  }
  return {};
}

}  // namespace

Image decode_webp(std::string_view bytes) {
  const uint8_t* data = as_bytes(bytes).data();
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(data, bytes.size(), &features) == VP8_STATUS_OK) {
    if (features.has_animation != 0) throw InputError("is an animation, not a still image");
    Image image = blank_image(features.height, features.width, 3);
    if (WebPDecodeRGBInto(data, bytes.size(), image.pixels.data(), image.pixels.size(),
                          3 * features.width) != nullptr) {
      return upright(std::move(image), exif_orientation(exif_chunk(bytes)));
    }
  }
  throw InputError("is a damaged WebP image");
}

}  // namespace nnfuzz
