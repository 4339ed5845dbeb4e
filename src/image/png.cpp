#include <png.h>
#include <zlib.h>

#include <cstring>
#include <new>
#include <string>

#include "base/error.h"
#include "base/files.h"
#include "base/limits.h"
#include "image/codec.h"
#include "image/exif.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

// libpng reports errors by longjmp, so all that needs a destructor lives here, outside read().
class PngReader {
 public:
  PngReader(std::string_view bytes, bool alpha, bool numbers = false)
      : rest_(bytes),
        alpha_(alpha),
        numbers_(numbers),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning)),
        info_(png_create_info_struct(png_)) {}
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  StoredImage decode() {
    if (info_ == nullptr) throw std::bad_alloc();
    // What follows the pixels may hold the orientation, but they are good without it.
    if (setjmp(png_jmpbuf(png_)) == 0) {
      read();
      has_pixels_ = true;
      png_read_end(png_, info_);
    }
    if (!has_pixels_) throw InputError("is a damaged PNG image ({})", error_);
    return {alpha_ ? last_channel(image_) : std::move(image_), orientation()};
  }

  StoredNumbers numbers() {
    StoredImage stored = decode();
    StoredNumbers numbers{std::move(stored.image), stored.orientation, sample_bytes()};
    png_colorp colours = nullptr;
    int count = 0;
    if (png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE)
      png_get_PLTE(png_, info_, &colours, &count);
    for (const png_color colour : std::span(colours, count))
      numbers.palette.push_back(packed_colour(colour.red, colour.green, colour.blue));
    return numbers;
  }

 private:
  int sample_bytes() const { return png_get_bit_depth(png_, info_) == 16 ? 2 : 1; }

  std::string_view text(std::string_view key) const {
    png_textp texts = nullptr;
    const int count = png_get_text(png_, info_, &texts, nullptr);
    for (const png_text& entry : std::span(texts, count)) {
      if (entry.key == key) return entry.text;
    }
    return {};
  }

  int orientation() const {
    png_bytep exif = nullptr;
    png_uint_32 size = 0;
    png_get_eXIf_1(png_, info_, &size, &exif);
    return exif_orientation(size > 0 ? std::string(as_text({exif, size}))
                                     : exif_from_hex(text("Raw profile type exif")),
                            text("XML:com.adobe.xmp"));
  }

  void read() {
    png_set_read_fn(png_, this, on_read);
    // Compressed text and profiles could expand without bound.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER,
                                reinterpret_cast<png_const_bytep>("iCCP"), 1);
    png_set_chunk_malloc_max(png_, kMaxPngTextBytes);
    png_set_chunk_cache_max(png_, kMaxPngTexts);
    png_read_info(png_, info_);
    const bool colour = (png_get_color_type(png_, info_) & PNG_COLOR_MASK_COLOR) != 0;
    alpha_ = alpha_ && ((png_get_color_type(png_, info_) & PNG_COLOR_MASK_ALPHA) != 0 ||
                        png_get_valid(png_, info_, PNG_INFO_tRNS) != 0);
    image_ = blank_image(png_get_image_height(png_, info_), png_get_image_width(png_, info_),
                         numbers_ ? png_get_channels(png_, info_) * sample_bytes()
                                  : (colour ? 3 : 1) + (alpha_ ? 1 : 0));
    if (numbers_) {
      png_set_packing(png_);
    } else {
      png_set_expand(png_);
      png_set_strip_16(png_);
      if (!alpha_) png_set_strip_alpha(png_);
    }
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const size_t stride = image_.pixels.size() / image_.shape.height;
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < image_.shape.height; ++y) {
        png_read_row(png_, &image_.pixels[y * stride], nullptr);
      }
    }
  }

  static void on_read(png_structp png, png_bytep out, size_t size) {
    std::string_view& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (size > rest.size()) png_error(png, "the file is cut short");
    std::memcpy(out, rest.data(), size);
    rest.remove_prefix(size);
  }
  static void on_error(png_structp png, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }
  static void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

  std::string_view rest_;
  bool alpha_;
  bool numbers_;
  bool has_pixels_ = false;
  std::string error_;
  Image image_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

StoredImage decode_png(std::string_view bytes, bool alpha) {
  return PngReader(bytes, alpha).decode();
}

StoredNumbers png_numbers(std::string_view bytes) {
  return PngReader(bytes, false, true).numbers();
}

std::string encode_png(Shape shape, ConstPixels pixels) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  if (info == nullptr || setjmp(png_jmpbuf(png)) != 0) {
    png_destroy_write_struct(&png, &info);
    throw IoError("cannot encode a {} image as PNG", shape.text());
  }
  const auto append = [](png_structp writer, png_bytep data, size_t size) {
    *static_cast<std::string*>(png_get_io_ptr(writer)) += as_text({data, size});
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  png_set_IHDR(png, info, shape.width, shape.height, 8,
               shape.channels == 1 ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  // A photo has few long repeats, and the search for them is most of zlib's time.
  png_set_filter(png, 0, PNG_FILTER_UP);
  png_set_compression_strategy(png, Z_RLE);
  png_write_info(png, info);
  for (size_t start = 0; start < pixels.size(); start += pixels.size() / shape.height)
    png_write_row(png, &pixels[start]);
  png_write_end(png, info);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

}  // namespace nnfuzz
