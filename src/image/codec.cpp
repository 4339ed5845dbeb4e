#include "image/codec.h"

#include "base/error.h"
#include "base/limits.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

using Decoder = Image (*)(std::string_view);

Decoder decoder_for(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return decode_png;
  if (bytes.starts_with("\xff\xd8\xff")) return decode_jpeg;
  if (bytes.starts_with("RIFF") && bytes.size() >= 12 && bytes.substr(8, 4) == "WEBP") {
    return decode_webp;
  }
  // Text may start with "BM" too, but has no small header size after it.
  if (bytes.starts_with("BM") && bytes.size() >= 18 && integer_at(bytes, 14, 4) <= 124) {
    return decode_bmp;
  }
  return nullptr;
}

}  // namespace

Image blank_image(int64_t height, int64_t width, int channels) {
  if (height <= 0 || width <= 0) throw InputError("has no pixels");
  if (static_cast<uint64_t>(height) > kMaxImagePixels / width) {
    throw InputError("is {}x{} pixels, over the limit of {} million", height, width,
                     kMaxImagePixels / 1'000'000);
  }
  const Shape shape{static_cast<int>(height), static_cast<int>(width), channels};
  return {shape, std::vector<uint8_t>(shape.size())};
}

bool looks_like_image(std::string_view start) { return decoder_for(start) != nullptr; }

Image decode_image(std::string_view bytes, const std::string& name) {
  const Decoder decode = decoder_for(bytes);
  if (decode == nullptr) {
    throw InputError("{}: is {}; replace or remove it", name,
                     bytes.empty() ? "empty" : "not a PNG, JPEG, WebP or BMP image");
  }
  try {
    return decode(bytes);
  } catch (const InputError& error) {
    throw InputError("{}: {}; replace or remove it", name, error.what());
  }
}

}  // namespace nnfuzz
