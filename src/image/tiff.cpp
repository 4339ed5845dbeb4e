// The first page of a TIFF file.
#include <tiffio.h>
#include <array>
#include <bit>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/limits.h"
#include "image/exif.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

struct TiffSource {
  std::string_view bytes;
  uint64_t at = 0;
  std::string error;
};

tmsize_t read_tiff(thandle_t handle, void* out, tmsize_t size) {
  auto& source = *static_cast<TiffSource*>(handle);
  if (source.at >= source.bytes.size()) return 0;
  const size_t count = source.bytes.copy(static_cast<char*>(out), size, source.at);
  source.at += count;
  return static_cast<tmsize_t>(count);
}

toff_t tiff_size(thandle_t handle) { return static_cast<TiffSource*>(handle)->bytes.size(); }

toff_t seek_tiff(thandle_t handle, toff_t offset, int whence) {
  auto& source = *static_cast<TiffSource*>(handle);
  source.at = offset + (whence == SEEK_CUR   ? source.at
                        : whence == SEEK_END ? tiff_size(handle)
                                             : 0);
  return source.at;
}

int keep_tiff_error(TIFF* /*tiff*/, void* source, const char* /*module*/, const char* format,
                    va_list arguments) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  static_cast<TiffSource*>(source)->error = text.data();
  return 1;
}

std::unique_ptr<TIFF, decltype(&TIFFClose)> open_tiff(TiffSource& source) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), 8 * kMaxImagePixels);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_tiff_error, &source);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  return {TIFFClientOpenExt(
              "TIFF", "rm", &source, read_tiff, read_tiff, seek_tiff, [](thandle_t) { return 0; },
              tiff_size, nullptr, nullptr, options.get()),
          TIFFClose};
}

[[noreturn]] void damaged_tiff(const TiffSource& source) {
  throw InputError("is a TIFF image that is damaged, or of a kind that is not read ({})",
                   source.error);
}

template <typename T>
T tiff_field(TIFF* tiff, uint32_t tag, T value) {
  TIFFGetField(tiff, tag, &value);
  return value;
}

// Fills an image that has a channel for each byte of a pixel. False if the file is damaged.
bool read_tiff_bytes(TIFF* tiff, Image& image) {
  const size_t height = image.shape.height;
  const size_t pixel = image.shape.channels;
  const size_t line = image.shape.width * pixel;
  if (TIFFIsTiled(tiff) == 0) {
    if (TIFFScanlineSize64(tiff) != line) return false;
    for (size_t y = 0; y < height; ++y) {
      if (TIFFReadScanline(tiff, &image.pixels[y * line], y, 0) < 0) return false;
    }
    return true;
  }
  Image tile = blank_image(tiff_field(tiff, TIFFTAG_TILELENGTH, uint32_t{0}),
                           tiff_field(tiff, TIFFTAG_TILEWIDTH, uint32_t{0}), image.shape.channels);
  if (TIFFTileSize64(tiff) != tile.pixels.size()) return false;
  const size_t tile_line = tile.shape.width * pixel;
  for (size_t top = 0; top < height; top += tile.shape.height) {
    for (size_t left = 0; left < line; left += tile_line) {
      if (TIFFReadTile(tiff, tile.pixels.data(), left / pixel, top, 0, 0) < 0) return false;
      for (size_t y = top; y < std::min(top + tile.shape.height, height); ++y)
        std::copy_n(&tile.pixels[(y - top) * tile_line], std::min(tile_line, line - left),
                    &image.pixels[y * line + left]);
    }
  }
  return true;
}

std::vector<int32_t> tiff_palette(TIFF* tiff) {
  const uint16_t* red = nullptr;
  const uint16_t* green = nullptr;
  const uint16_t* blue = nullptr;
  if (TIFFGetField(tiff, TIFFTAG_COLORMAP, &red, &green, &blue) == 0) return {};
  std::vector<int32_t> palette(256);
  for (size_t i = 0; i < palette.size(); ++i)
    palette[i] = packed_colour(red[i] >> 8, green[i] >> 8, blue[i] >> 8);
  return palette;
}

}  // namespace

std::optional<StoredNumbers> tiff_numbers(std::string_view bytes) {
  TiffSource source{bytes};
  const auto tiff = open_tiff(source);
  if (!tiff) damaged_tiff(source);
  const auto field = [&](uint32_t tag, auto value) { return tiff_field(tiff.get(), tag, value); };
  const int bits = field(TIFFTAG_BITSPERSAMPLE, uint16_t{1});
  const int samples = field(TIFFTAG_SAMPLESPERPIXEL, uint16_t{1});
  const int format = field(TIFFTAG_SAMPLEFORMAT, uint16_t{SAMPLEFORMAT_UINT});
  if (bits == 1 || (bits == 8 && samples > 1)) return std::nullopt;
  const bool whole_bytes =
      bits == 32 || bits == 64 || ((bits == 8 || bits == 16) && format != SAMPLEFORMAT_IEEEFP);
  if (!whole_bytes || samples > 4)
    throw InputError("is a kind of TIFF mask that is not read ({} channels of {} bits)", samples,
                     bits);
  StoredNumbers numbers{
      .image = blank_image(field(TIFFTAG_IMAGELENGTH, uint32_t{0}),
                           field(TIFFTAG_IMAGEWIDTH, uint32_t{0}), samples * bits / 8),
      .orientation = field(TIFFTAG_ORIENTATION, uint16_t{ORIENTATION_TOPLEFT}),
      .bytes = bits / 8,
      .big_endian = std::endian::native == std::endian::big};
  if (format == SAMPLEFORMAT_INT) numbers.kind = StoredNumbers::kSigned;
  if (format == SAMPLEFORMAT_IEEEFP) numbers.kind = StoredNumbers::kFloat;
  if (bits == 8) numbers.palette = tiff_palette(tiff.get());
  if (!read_tiff_bytes(tiff.get(), numbers.image)) damaged_tiff(source);
  return numbers;
}

StoredImage decode_tiff(std::string_view bytes, bool alpha) {
  TiffSource source{bytes};
  const auto tiff = open_tiff(source);
  if (!tiff) damaged_tiff(source);
  const auto field = [&](uint32_t tag, auto value) { return tiff_field(tiff.get(), tag, value); };
  // libtiff leaves the colours alone only if it takes them to be multiplied by alpha already.
  uint16_t extras = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetField(tiff.get(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  const uint16_t multiplied = EXTRASAMPLE_ASSOCALPHA;
  if (extras == 1) TIFFSetField(tiff.get(), TIFFTAG_EXTRASAMPLES, 1, &multiplied);
  alpha = alpha && extras == 1;

  const bool grey = field(TIFFTAG_PHOTOMETRIC, uint16_t{PHOTOMETRIC_RGB}) <= PHOTOMETRIC_MINISBLACK;
  Image image = blank_image(field(TIFFTAG_IMAGELENGTH, uint32_t{0}),
                            field(TIFFTAG_IMAGEWIDTH, uint32_t{0}), grey || alpha ? 1 : 3);
  std::vector<uint32_t> packed(image.pixels.size() / image.shape.channels);
  // Asking for the file's own orientation gives the rows as stored; libtiff cannot transpose.
  const int orientation = field(TIFFTAG_ORIENTATION, uint16_t{ORIENTATION_TOPLEFT});
  if (TIFFReadRGBAImageOriented(tiff.get(), image.shape.width, image.shape.height, packed.data(),
                                orientation, 1) == 0)
    damaged_tiff(source);
  uint8_t* out = image.pixels.data();
  for (const uint32_t pixel : packed) {
    for (int c = 0; c < image.shape.channels; ++c) *out++ = pixel >> (alpha ? 24 : 8 * c);
  }
  return {std::move(image), orientation};
}

}  // namespace nnfuzz
