// Image files whose pixels stand for classes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nnfuzz {

struct Mask {
  int height = 0;
  int width = 0;
  // The numbers that the file stores, at any depth. Those that mark what does not count, which are
  // the negative ones and 65535, become 255.
  std::vector<int32_t> values;
  std::vector<int32_t> palette;  // the colour of each number, if the file has those
  bool colour = false;           // the values are colours, as 0xRRGGBB
  bool lossy = false;            // they are only near to those that were saved

  // How a value looks.
  int32_t colour_of(int32_t value) const;
};

constexpr int32_t packed_colour(int red, int green, int blue) {
  return red << 16 | green << 8 | blue;
}

// From any format that decode_image reads. Throws InputError, whose message starts with `name`.
Mask decode_mask(std::string_view bytes, const std::string& name);

}  // namespace nnfuzz
