#include "image/mask.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "image/annotation.h"
#include "image/formats.h"

namespace nnfuzz {
namespace {

constexpr int32_t kWideWhite = 0xffff;

int32_t whole_number(double number) {
  if (std::isnan(number) || number < 0) return kNoClass;
  if (number != std::floor(number))
    throw InputError("has the value {:.3g}, which is no class number", number);
  return static_cast<int32_t>(std::min<double>(number, INT32_MAX));
}

int32_t number_at(const StoredNumbers& stored, const uint8_t* at) {
  const int size = stored.bytes;
  if (size == 1 && stored.kind == StoredNumbers::kUnsigned) return *at;
  uint64_t bits = 0;
  for (int i = 0; i < size; ++i) bits = bits << 8 | at[stored.big_endian ? i : size - 1 - i];
  if (stored.kind == StoredNumbers::kFloat) {
    return whole_number(size == 8 ? std::bit_cast<double>(bits)
                                  : std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
  if (stored.kind == StoredNumbers::kSigned && bits >> (8 * size - 1) != 0) return kNoClass;
  return static_cast<int32_t>(std::min<uint64_t>(bits, INT32_MAX));
}

bool is_constant(const std::vector<int32_t>& values) {
  return std::ranges::count(values, values[0]) == std::ssize(values);
}

}  // namespace

int32_t Mask::colour_of(int32_t value) const {
  if (colour) return value;
  if (std::cmp_less(value, palette.size())) return palette[value];
  const int grey = std::min(value, 255);
  return packed_colour(grey, grey, grey);
}

Mask mask_of(StoredNumbers stored) {
  const Image image = upright(std::move(stored.image), stored.orientation);
  const size_t step = image.shape.channels;
  const size_t channels = step / stored.bytes;
  const auto plane = [&](size_t channel) {
    std::vector<int32_t> values(image.pixels.size() / step);
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = number_at(stored, &image.pixels[i * step + channel * stored.bytes]);
    return values;
  };
  Mask mask{image.shape.height, image.shape.width, plane(0), std::move(stored.palette)};
  if (channels >= 3) {
    const std::vector<int32_t> green = plane(1);
    const std::vector<int32_t> blue = plane(2);
    mask.colour = green != mask.values || blue != mask.values;
    const auto level = [&](int32_t value) { return stored.bytes > 1 ? value >> 8 & 255 : value; };
    for (size_t i = 0; mask.colour && i < green.size(); ++i)
      mask.values[i] = packed_colour(level(mask.values[i]), level(green[i]), level(blue[i]));
  }
  // A cut-out of one colour has its shape in the alpha channel alone.
  if (channels % 2 == 0 && is_constant(mask.values)) {
    if (std::vector<int32_t> alpha = plane(channels - 1); !is_constant(alpha)) {
      mask.values = std::move(alpha);
      mask.colour = false;
    }
  }
  if (!mask.colour) std::ranges::replace(mask.values, kWideWhite, int32_t{kNoClass});
  return mask;
}

}  // namespace nnfuzz
