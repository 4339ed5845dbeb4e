#include <array>
#include <csetjmp>
#include <string>

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/error.h"
#include "base/files.h"
#include "base/limits.h"
#include "image/exif.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

// JPEG files hold CMYK inverted, as Adobe's programs write it.
void inverted_cmyk_to_rgb(ConstPixels cmyk, uint8_t* rgb) {
  for (size_t i = 0; i < cmyk.size(); i += 4) {
    const int white = cmyk[i + 3];
    for (int c = 0; c < 3; ++c) *rgb++ = white - ((255 - cmyk[i + c]) * white + 127) / 255;
  }
}

// libjpeg reports errors by longjmp, so all that needs a destructor lives here, outside read().
class JpegReader {
 public:
  JpegReader() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
    progress_.progress_monitor = on_progress;
  }
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;

  StoredImage decode(std::string_view bytes) {
    if (setjmp(jump_) != 0) throw InputError("is a damaged JPEG image ({})", error_);
    read(bytes);
    return {std::move(image_), exif_orientation(marker_with(kExifPrefix),
                                                marker_with("http://ns.adobe.com/xap/1.0/"))};
  }

 private:
  void read(std::string_view bytes) {
    jpeg_create_decompress(&jpeg_);
    jpeg_.progress = &progress_;
    jpeg_mem_src(&jpeg_, as_bytes(bytes).data(), bytes.size());
    jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(&jpeg_, TRUE);
    const bool grey = jpeg_.num_components == 1;
    const bool cmyk = jpeg_.num_components == 4;
    jpeg_.out_color_space = grey ? JCS_GRAYSCALE : cmyk ? JCS_CMYK : JCS_RGB;
    image_ = blank_image(jpeg_.image_height, jpeg_.image_width, grey ? 1 : 3);
    if (cmyk) cmyk_row_.resize(size_t{4} * jpeg_.image_width);
    jpeg_start_decompress(&jpeg_);
    const size_t stride = image_.pixels.size() / image_.shape.height;
    for (int y = 0; y < image_.shape.height; ++y) {
      JSAMPROW row = cmyk ? cmyk_row_.data() : &image_.pixels[y * stride];
      jpeg_read_scanlines(&jpeg_, &row, 1);
      if (cmyk) inverted_cmyk_to_rgb(cmyk_row_, &image_.pixels[y * stride]);
    }
  }

  std::string_view marker_with(std::string_view prefix) const {
    for (auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view block = as_text({marker->data, marker->data_length});
      if (block.starts_with(prefix)) return block;
    }
    return {};
  }

  [[noreturn]] static void fail(j_common_ptr jpeg, const char* message) {
    auto* self = static_cast<JpegReader*>(jpeg->client_data);
    self->error_ = message;
    std::longjmp(self->jump_, 1);
  }
  static void on_error(j_common_ptr jpeg) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    jpeg->err->format_message(jpeg, message.data());
    fail(jpeg, message.data());
  }
  // libjpeg would fill the rest of a file that is cut short with grey.
  static void on_message(j_common_ptr jpeg, int level) {
    if (level < 0 && jpeg->err->msg_code == JWRN_JPEG_EOF) fail(jpeg, "the file is cut short");
  }
  static void on_progress(j_common_ptr jpeg) {
    if (static_cast<JpegReader*>(jpeg->client_data)->jpeg_.input_scan_number > kMaxJpegScans) {
      fail(jpeg, "its number of scans is over the limit");
    }
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf jump_{};
  std::string error_;
  Image image_;
  std::vector<uint8_t> cmyk_row_;
};

}  // namespace

StoredImage decode_jpeg(std::string_view bytes) { return JpegReader().decode(bytes); }

}  // namespace nnfuzz
