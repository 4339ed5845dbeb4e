// The first page of a TIFF file.
#include <tiffio.h>
#include <array>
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

}  // namespace

Image decode_tiff(std::string_view bytes, bool alpha) {
  TiffSource source{bytes};
  const auto tiff = open_tiff(source);
  const auto damaged = [&] {
    return InputError("is a TIFF image that is damaged, or of a kind that is not read ({})",
                      source.error);
  };
  if (!tiff) throw damaged();
  const auto field = [&]<typename T>(uint32_t tag, T value) {
    TIFFGetField(tiff.get(), tag, &value);
    return value;
  };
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
    throw damaged();
  uint8_t* out = image.pixels.data();
  for (const uint32_t pixel : packed) {
    for (int c = 0; c < image.shape.channels; ++c) *out++ = pixel >> (alpha ? 24 : 8 * c);
  }
  return upright(std::move(image), orientation);
}

}  // namespace nnfuzz
