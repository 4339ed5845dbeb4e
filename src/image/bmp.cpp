#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include "base/error.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

enum Compression : uint32_t { kPlain = 0, kRle8 = 1, kRle4 = 2, kBitFields = 3 };

using Colour = std::array<uint8_t, 3>;

struct Bitmap {
  int64_t height = 0;
  int64_t width = 0;
  bool top_down = false;
  int bits = 0;
  uint32_t compression = kPlain;
  std::array<uint32_t, 3> masks{};
  std::array<Colour, 256> palette{};
  std::string_view data;

  bool run_length() const { return compression == kRle8 || compression == kRle4; }
  uint64_t row_bytes() const { return (width * bits + 7) / 8; }
  uint64_t stride() const { return (row_bytes() + 3) / 4 * 4; }
  bool grey() const {
    return bits <= 8 &&
           std::ranges::all_of(palette, [](Colour c) { return c[0] == c[1] && c[1] == c[2]; });
  }
};

[[noreturn]] void cut_short() {
  throw InputError("is a damaged BMP image (the file is cut short)");
}

bool supported(const Bitmap& bitmap) {
  const int bits = bitmap.bits;
  switch (bitmap.compression) {
    case kPlain:
      return bits == 24 || (bits <= 32 && std::has_single_bit(static_cast<unsigned>(bits)));
    case kRle8:
      return bits == 8;
    case kRle4:
      return bits == 4;
    case kBitFields:
      return bits == 16 || bits == 24 || bits == 32;
    default:
      return false;
  }
}

Bitmap parse(std::string_view bytes) {
  const auto at = [&](uint64_t offset, int size) { return integer_at(bytes, offset, size); };
  const uint32_t header = at(14, 4);
  const bool os2 = header == 12;
  Bitmap bitmap;
  bitmap.width = static_cast<int32_t>(at(18, os2 ? 2 : 4));
  const int64_t height = static_cast<int32_t>(os2 ? at(20, 2) : at(22, 4));
  bitmap.height = std::abs(height);
  bitmap.top_down = height < 0;
  bitmap.bits = static_cast<int>(at(os2 ? 24 : 28, 2));
  bitmap.compression = os2 ? uint32_t{kPlain} : at(30, 4);
  if ((!os2 && header < 40) || !supported(bitmap)) {
    throw InputError("is a kind of BMP image that nnfuzz cannot read ({} bits, compression {})",
                     bitmap.bits, bitmap.compression);
  }
  if (bitmap.compression == kBitFields) {
    bitmap.masks = {at(54, 4), at(58, 4), at(62, 4)};
  } else if (bitmap.bits == 16) {
    bitmap.masks = {0x7c00, 0x03e0, 0x001f};
  } else {
    bitmap.masks = {0xff0000, 0x00ff00, 0x0000ff};
  }
  if (bitmap.bits <= 8) {
    const uint32_t most = 1U << bitmap.bits;
    const uint32_t colours = os2 || at(46, 4) == 0 ? most : std::min(most, at(46, 4));
    for (uint32_t i = 0; i < colours; ++i) {
      const uint64_t entry = 14 + header + i * (os2 ? 3 : 4);
      for (int c = 0; c < 3; ++c) bitmap.palette[i][c] = at(entry + 2 - c, 1);
    }
  }
  if (at(10, 4) >= bytes.size()) cut_short();
  bitmap.data = bytes.substr(at(10, 4));
  return bitmap;
}

// `row` counts in the file's order. Runs may overhang the image, and are clipped.
void put(const Bitmap& bitmap, int64_t row, int64_t x, Colour colour, Image& image) {
  if (x >= bitmap.width) return;
  const int64_t y = bitmap.top_down ? row : bitmap.height - 1 - row;
  const int channels = image.shape.channels;
  std::copy_n(colour.begin(), channels, &image.pixels[(y * bitmap.width + x) * channels]);
}

// The colour of pixel `x` among the packed pixels that start at byte `start`.
Colour colour_at(const Bitmap& bitmap, uint64_t start, int64_t x) {
  const int bits = bitmap.bits;
  const uint32_t value = integer_at(bitmap.data, start + x * bits / 8, (bits + 7) / 8);
  if (bits <= 8) return bitmap.palette[value >> (8 - bits - x * bits % 8) & ((1U << bits) - 1)];
  Colour colour{};
  for (int c = 0; c < 3; ++c) {
    const uint32_t mask = bitmap.masks[c];
    if (mask != 0) colour[c] = uint64_t{value & mask} * 255 / mask;
  }
  return colour;
}

void read_rows(const Bitmap& bitmap, Image& image) {
  for (int64_t row = 0; row < bitmap.height; ++row) {
    for (int64_t x = 0; x < bitmap.width; ++x) {
      put(bitmap, row, x, colour_at(bitmap, row * bitmap.stride(), x), image);
    }
  }
}

void read_runs(const Bitmap& bitmap, Image& image) {
  enum Escape { kEndOfRow = 0, kEndOfImage = 1, kMove = 2 };
  uint64_t at = 0;
  const auto next = [&] {
    if (at >= bitmap.data.size()) cut_short();
    return static_cast<uint8_t>(bitmap.data[at++]);
  };
  for (int64_t row = 0, x = 0; row < bitmap.height;) {
    const int count = next();
    const int code = next();
    if (count > 0) {
      for (int i = 0; i < count; ++i) {
        put(bitmap, row, x++, colour_at(bitmap, at - 1, i % (8 / bitmap.bits)), image);
      }
    } else if (code == kEndOfImage) {
      return;
    } else if (code == kEndOfRow) {
      x = 0;
      ++row;
    } else if (code == kMove) {
      x += next();
      row += next();
    } else {
      for (int i = 0; i < code; ++i) put(bitmap, row, x++, colour_at(bitmap, at, i), image);
      at += (code * bitmap.bits + 15) / 16 * 2;
    }
  }
}

}  // namespace

Image decode_bmp(std::string_view bytes) {
  const Bitmap bitmap = parse(bytes);
  Image image = blank_image(bitmap.height, bitmap.width, bitmap.grey() ? 1 : 3);
  if (bitmap.run_length()) {
    read_runs(bitmap, image);
  } else {
    if ((bitmap.height - 1) * bitmap.stride() + bitmap.row_bytes() > bitmap.data.size())
      cut_short();
    read_rows(bitmap, image);
  }
  return image;
}

}  // namespace nnfuzz
