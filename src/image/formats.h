// The decoders behind codec.h. Each throws InputError with a cause, to which the caller adds the
// file's name. Like Pillow's convert("RGB"), they drop alpha and ignore gamma and colour profiles.
// With `alpha`, an image that has that channel is given as it alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "image/exif.h"
#include "image/mask.h"

namespace nnfuzz {

StoredImage decode_png(std::string_view bytes, bool alpha);
StoredImage decode_jpeg(std::string_view bytes);
StoredImage decode_webp(std::string_view bytes, bool alpha);
Image decode_bmp(std::string_view bytes);
StoredImage decode_tiff(std::string_view bytes, bool alpha);
Image decode_gif(std::string_view bytes);
Image decode_pnm(std::string_view bytes);

bool is_lossy_webp(std::string_view bytes);

// The numbers in a file, which the decoders above would scale to 8 bits or look up in a palette.
struct StoredNumbers {
  Image image;  // each byte of a pixel is a channel
  int orientation = 1;
  int bytes = 1;  // of one number
  bool big_endian = true;
  enum Kind { kUnsigned, kSigned, kFloat } kind = kUnsigned;
  std::vector<int32_t> palette;
};

StoredNumbers png_numbers(std::string_view bytes);
// These two are empty where the usual decoder keeps the numbers.
std::optional<StoredNumbers> tiff_numbers(std::string_view bytes);
std::optional<StoredNumbers> pnm_numbers(std::string_view bytes);

Mask mask_of(StoredNumbers stored);

// Of interleaved channels, the last.
Image last_channel(const Image& image);

// A black image; refuses a size that is empty or over the limit.
Image blank_image(int64_t height, int64_t width, int channels);

// The unsigned integer of `size` bytes (at most 4) at `offset`. Bytes past the end count as zero.
inline uint32_t integer_at(std::string_view bytes, uint64_t offset, int size,
                           bool big_endian = false) {
  uint32_t value = 0;
  for (int i = 0; i < size; ++i) {
    const uint64_t at = offset + (big_endian ? i : size - 1 - i);
    value = value << 8 | (at < bytes.size() ? static_cast<uint8_t>(bytes[at]) : 0);
  }
  return value;
}

}  // namespace nnfuzz
