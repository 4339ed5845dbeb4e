#include "image/packing.h"

#include "base/bytes.h"
#include "base/compression.h"
#include "base/error.h"
#include "base/files.h"
#include "image/codec.h"

namespace nnfuzz {
namespace {

// The first byte. These numbers, and those of Framing::Filter, are stored in runs.
enum class PackedForm : uint8_t { kNone = 0, kDifferences = 1, kFile = 2 };

// Each value less its guess, which is left + above - above left. Red and blue then lose what green
// has left, since the channels of a photo change together. All arithmetic wraps around.
std::string differences_of(Shape shape, ConstPixels pixels) {
  const size_t step = shape.channels;
  const size_t width = shape.width * step;
  std::string all(pixels.size(), '\0');
  std::vector<uint8_t> buffer(step + width);
  uint8_t* rise = buffer.data();  // with a pixel of zeros on its left
  for (size_t start = 0; start < pixels.size(); start += width) {
    const uint8_t* line = &pixels[start];
    auto* out = reinterpret_cast<uint8_t*>(&all[start]);
    if (start == 0) std::copy_n(line, width, rise + step);
    if (start > 0) std::transform(line, line + width, line - width, rise + step, std::minus());
    std::transform(rise + step, rise + step + width, rise, out, std::minus());
    for (size_t i = 0; step == 3 && i < width; i += 3) {
      out[i] -= out[i + 1];
      out[i + 2] -= out[i + 1];
    }
  }
  return all;
}

void sum_across(Pixels line, size_t channels) {
  if (channels != 3) {
    for (size_t i = channels; i < line.size(); ++i) line[i] += line[i - channels];
    return;
  }
  uint8_t red = 0;
  uint8_t green = 0;
  uint8_t blue = 0;
  for (size_t i = 0; i < line.size(); i += 3) {
    red += line[i];
    green += line[i + 1];
    blue += line[i + 2];
    line[i] = red + green;
    line[i + 1] = green;
    line[i + 2] = blue + green;
  }
}

std::vector<uint8_t> from_differences(Shape shape, std::string_view bytes) {
  const std::optional<std::string> all = decompressed(bytes, shape.size());
  if (!all || all->size() != shape.size()) throw InputError("its pixels cannot be read");
  const ConstPixels differences = as_bytes(*all);
  std::vector<uint8_t> pixels(differences.begin(), differences.end());
  const size_t width = static_cast<size_t>(shape.width) * shape.channels;
  for (size_t start = 0; start < pixels.size(); start += width) {
    uint8_t* line = &pixels[start];
    sum_across({line, width}, shape.channels);
    if (start > 0) std::transform(line, line + width, line - width, line, std::plus());
  }
  return pixels;
}

// Whether it lies within the image or covers it.
bool can_be_placed(const Placement& at, Shape shape) {
  for (const int64_t number : {at.height, at.width, at.top, at.left}) {
    if (number <= INT32_MIN || number >= INT32_MAX) return false;
  }
  const auto [below, right] =
      std::pair(shape.height - at.top - at.height, shape.width - at.left - at.width);
  const auto [least, most] = std::minmax({at.top, at.left, below, right});
  return at.height > 0 && at.width > 0 && (least >= 0 || most <= 0);
}

std::string with_file(const PhotoFile& photo, const Placement& at) {
  std::string packed;
  put_number(packed, PackedForm::kFile);
  put_number<uint8_t>(packed, photo.framing.filter);
  put_number<uint8_t>(packed, photo.framing.alpha);
  for (const int64_t number : {at.height, at.width, at.top, at.left}) put_number(packed, number);
  return packed.append(photo.bytes);
}

std::vector<uint8_t> from_file(Shape shape, std::string_view bytes) {
  const auto filter = take_number<uint8_t>(bytes);
  const bool alpha = take_number<uint8_t>(bytes) != 0;
  Placement at;
  for (int64_t* number : {&at.height, &at.width, &at.top, &at.left})
    *number = take_number<int64_t>(bytes);
  if (filter > Framing::kOpenCv || !can_be_placed(at, shape))
    throw InputError("its photo is out of place");
  const Image photo = decode_image(bytes, "its photo", alpha);
  std::vector<uint8_t> pixels(shape.size());
  place_image(photo.shape, photo.pixels, shape, at, static_cast<Framing::Filter>(filter), pixels);
  return pixels;
}

}  // namespace

std::string pack_image(Shape shape, ConstPixels pixels, const PhotoFile& photo) {
  const Placement at = photo.bytes.empty() ? Placement{} : place(photo.shape, shape, photo.framing);
  const bool has_file = can_be_placed(at, shape);
  // The pixels of a photo hardly ever compress further than this, so trying would be time lost.
  if (has_file && 3 * photo.bytes.size() <= pixels.size()) return with_file(photo, at);
  std::string packed;
  put_number(packed, PackedForm::kDifferences);
  packed += compressed(differences_of(shape, pixels));
  return has_file && photo.bytes.size() < packed.size() ? with_file(photo, at) : packed;
}

std::vector<uint8_t> unpack_image(Shape shape, std::string_view packed) {
  const auto form = take_number<PackedForm>(packed);
  if (form == PackedForm::kDifferences) return from_differences(shape, packed);
  if (form == PackedForm::kFile) return from_file(shape, packed);
  throw InputError("it is of no known form");
}

}  // namespace nnfuzz
