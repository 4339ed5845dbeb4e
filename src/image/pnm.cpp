// Netpbm's PBM, PGM and PPM, as text or bytes.
#include <sys/mman.h>
#include <turbojpeg.h>
#include <unistd.h>
#include <charconv>
#include <memory>

#include "base/error.h"
#include "base/limits.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

[[noreturn]] void damaged_pnm() { throw InputError("is a damaged PNM image"); }

void skip_pnm_space(std::string_view& rest) {
  while (!rest.empty() && std::string_view(" \t\r\n#").find(rest[0]) != rest.npos)
    rest.remove_prefix(rest[0] == '#' ? std::min(rest.find('\n'), rest.size()) : 1);
}

int take_pnm_number(std::string_view& rest) {
  skip_pnm_space(rest);
  int number = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  if (error != std::errc()) damaged_pnm();
  rest.remove_prefix(end - rest.data());
  return number;
}

// The one kind that libjpeg-turbo does not read. A set bit is black.
void read_bitmap(std::string_view rest, bool packed, Image& image) {
  const size_t width = image.shape.width;
  const size_t row_bytes = (width + 7) / 8;
  if (packed && rest.size() <= row_bytes * image.shape.height) damaged_pnm();
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    bool set = false;
    if (packed) {
      set = (integer_at(rest, 1 + i / width * row_bytes + i % width / 8, 1) << i % width % 8 &
             0x80) != 0;
    } else {
      skip_pnm_space(rest);
      if (rest.empty()) damaged_pnm();
      set = rest[0] != '0';
      rest.remove_prefix(1);
    }
    image.pixels[i] = set ? 0 : 255;
  }
}

// libjpeg-turbo reads these only from a file with a name.
void read_samples(std::string_view bytes, Image& image) {
  const std::unique_ptr<void, decltype(&tj3Destroy)> loader(tj3Init(TJINIT_COMPRESS), tj3Destroy);
  tj3Set(loader.get(), TJPARAM_MAXPIXELS, kMaxImagePixels);
  Shape found = image.shape;
  int format = image.shape.channels == 1 ? TJPF_GRAY : TJPF_RGB;
  const int file = memfd_create("image", MFD_CLOEXEC);
  const bool written = write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  const std::unique_ptr<uint8_t, decltype(&tj3Free)> pixels(
      written ? tj3LoadImage8(loader.get(), path.c_str(), &found.width, 1, &found.height, &format)
              : nullptr,
      tj3Free);
  close(file);
  if (!pixels || found != image.shape) damaged_pnm();
  std::copy_n(pixels.get(), image.pixels.size(), image.pixels.begin());
}

}  // namespace

std::optional<StoredNumbers> pnm_numbers(std::string_view bytes) {
  const char kind = bytes[1];
  if (kind != '2' && kind != '5') return std::nullopt;
  std::string_view rest = bytes.substr(2);
  const int width = take_pnm_number(rest);
  const int height = take_pnm_number(rest);
  const int size = take_pnm_number(rest) > 255 ? 2 : 1;
  StoredNumbers numbers{.image = blank_image(height, width, size), .bytes = size};
  std::vector<uint8_t>& out = numbers.image.pixels;
  if (rest.size() <= out.size() / (kind == '2' ? size : 1)) damaged_pnm();
  if (kind == '5') std::copy_n(rest.begin() + 1, out.size(), out.begin());
  for (size_t i = 0; kind == '2' && i < out.size(); i += size) {
    const int number = take_pnm_number(rest);
    out[i] = number >> 8;
    out[i + size - 1] = number;
  }
  return numbers;
}

Image decode_pnm(std::string_view bytes) {
  std::string_view rest = bytes.substr(2);
  const int width = take_pnm_number(rest);
  const int height = take_pnm_number(rest);
  const char kind = bytes[1];
  Image image = blank_image(height, width, kind == '3' || kind == '6' ? 3 : 1);
  if (kind == '1' || kind == '4') {
    read_bitmap(rest, kind == '4', image);
  } else {
    read_samples(bytes, image);
  }
  return image;
}

}  // namespace nnfuzz
