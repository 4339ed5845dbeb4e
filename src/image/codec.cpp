#include "image/codec.h"

#include "base/error.h"
#include "base/limits.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

using Decoder = StoredImage (*)(std::string_view, bool alpha);

template <auto kDecode>
StoredImage opaque(std::string_view bytes, bool /*alpha*/) {
  return {kDecode(bytes)};
}

// A list of files may start with "P1 " too, but has no comment or two numbers after it.
bool is_pnm(std::string_view bytes) {
  constexpr std::string_view kSpace = " \t\r\n";
  if (bytes.size() < 8 || bytes[0] != 'P' || bytes[1] < '1' || bytes[1] > '6' ||
      kSpace.find(bytes[2]) == kSpace.npos)
    return false;
  const std::string_view size = bytes.substr(3, 5);
  const size_t other = size.find_first_not_of("0123456789 \t\r\n");
  return other >= 4 || size[other] == '#';
}

Decoder decoder_for(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return decode_png;
  if (bytes.starts_with("\xff\xd8\xff")) return opaque<decode_jpeg>;
  if (bytes.starts_with("RIFF") && bytes.size() >= 12 && bytes.substr(8, 4) == "WEBP") {
    return decode_webp;
  }
  // Text may start with "BM" too, but has no small header size after it.
  if (bytes.starts_with("BM") && bytes.size() >= 18 && integer_at(bytes, 14, 4) <= 124) {
    return opaque<decode_bmp>;
  }
  using namespace std::string_view_literals;
  for (const std::string_view magic : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (bytes.starts_with(magic)) return decode_tiff;
  }
  if (bytes.starts_with("GIF87a") || bytes.starts_with("GIF89a")) return opaque<decode_gif>;
  return is_pnm(bytes) ? opaque<decode_pnm> : nullptr;
}

StoredImage decode_any(std::string_view bytes, bool alpha) {
  if (const Decoder decode = decoder_for(bytes)) return decode(bytes, alpha);
  throw InputError("is {}", bytes.empty() ? "empty" : fmt::format("not a {} image", kImageFormats));
}

StoredNumbers numbers_in(std::string_view bytes) {
  const Decoder usual = decoder_for(bytes);
  if (usual == decode_png) return png_numbers(bytes);
  std::optional<StoredNumbers> numbers;
  if (usual == decode_tiff) numbers = tiff_numbers(bytes);
  if (usual == opaque<decode_pnm>) numbers = pnm_numbers(bytes);
  if (numbers) return std::move(*numbers);
  StoredImage stored = decode_any(bytes, false);
  return {std::move(stored.image), stored.orientation};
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

Image last_channel(const Image& image) {
  Image result = blank_image(image.shape.height, image.shape.width, 1);
  for (size_t i = 0; i < result.pixels.size(); ++i)
    result.pixels[i] = image.pixels[(i + 1) * image.shape.channels - 1];
  return result;
}

bool looks_like_image(std::string_view start) { return decoder_for(start) != nullptr; }

StoredImage decode_stored(std::string_view bytes, const std::string& name, bool alpha) try {
  return decode_any(bytes, alpha);
} catch (const InputError& error) {
  throw InputError("{}: {}; replace or remove it", name, error.what());
}

Image decode_image(std::string_view bytes, const std::string& name, bool alpha) {
  StoredImage stored = decode_stored(bytes, name, alpha);
  return upright(std::move(stored.image), stored.orientation);
}

Mask decode_mask(std::string_view bytes, const std::string& name) try {
  Mask mask = mask_of(numbers_in(bytes));
  const Decoder decoder = decoder_for(bytes);
  mask.lossy = decoder == opaque<decode_jpeg> || (decoder == decode_webp && is_lossy_webp(bytes));
  return mask;
} catch (const InputError& error) {
  throw InputError("{}: {}; replace or remove it", name, error.what());
}

}  // namespace nnfuzz
