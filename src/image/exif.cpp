#include "image/exif.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "image/formats.h"

namespace nnfuzz {
namespace {

int xmp_orientation(std::string_view xmp) {
  for (const std::string_view key : {"tiff:Orientation=\"", "tiff:Orientation>"}) {
    const size_t at = xmp.find(key);
    if (at == xmp.npos) continue;
    const int value = static_cast<int>(integer_at(xmp, at + key.size(), 1)) - '0';
    if (value >= 1 && value <= 8) return value;
  }
  return 1;
}

}  // namespace

std::string exif_from_hex(std::string_view text) {
  for (int line = 0; line < 3; ++line) text.remove_prefix(text.find('\n') + 1);
  std::string digits(text);
  std::erase(digits, '\n');
  std::string bytes;
  for (size_t i = 0; i + 1 < digits.size(); i += 2) {
    uint8_t value = 0;
    std::from_chars(&digits[i], digits.data() + i + 2, value, 16);
    bytes += static_cast<char>(value);
  }
  return bytes;
}

int exif_orientation(std::string_view exif, std::string_view xmp) {
  constexpr uint32_t kOrientationTag = 0x0112;
  constexpr uint32_t kLongType = 4;
  constexpr uint64_t kEntryBytes = 12;
  if (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
  const bool big_endian = exif.starts_with("MM");
  if (!big_endian && !exif.starts_with("II")) return xmp_orientation(xmp);
  const auto at = [&](uint64_t offset, int size) {
    return integer_at(exif, offset, size, big_endian);
  };
  const uint64_t directory = at(4, 4);
  const uint64_t end = std::min(directory + 2 + kEntryBytes * at(directory, 2), exif.size());
  for (uint64_t entry = directory + 2; entry + kEntryBytes <= end; entry += kEntryBytes) {
    if (at(entry, 2) != kOrientationTag) continue;
    const uint32_t value = at(entry + 8, at(entry + 2, 2) == kLongType ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return xmp_orientation(xmp);
}

Image upright(Image image, int orientation) {
  if (orientation == 1) return image;
  const auto [transposed, from_right, from_bottom] = Turn(orientation);
  const Shape from = image.shape;
  Image result{from, std::vector<uint8_t>(from.size())};
  if (transposed) std::swap(result.shape.height, result.shape.width);
  uint8_t* out = result.pixels.data();
  for (int y = 0; y < result.shape.height; ++y) {
    for (int x = 0; x < result.shape.width; ++x) {
      size_t row = transposed ? x : y;
      size_t column = transposed ? y : x;
      if (from_bottom) row = from.height - 1 - row;
      if (from_right) column = from.width - 1 - column;
      out = std::copy_n(&image.pixels[(row * from.width + column) * from.channels], from.channels,
                        out);
    }
  }
  return result;
}

}  // namespace nnfuzz
