// A fitted image in few bytes, from which the same pixels come back: the photo's own file with its
// place in the image, or else the pixels, compressed. Runs store these bytes, so what they unpack
// to must never change. That binds the decoders, upright() and place_image() too.
#pragma once

#include <string>
#include <string_view>

#include "image/resize.h"

namespace nnfuzz {

// What an image was fitted from.
struct PhotoFile {
  std::string_view bytes;  // empty if it came from no file
  Shape shape;             // upright
  Framing framing;
};

// Unpacking such an image would take as long as a small model does to run on it.
inline bool is_too_small_to_pack(Shape shape) { return shape.size() <= 4096; }

// The smaller of the two forms.
std::string pack_image(Shape shape, ConstPixels pixels, const PhotoFile& photo = {});
// Throws InputError for bytes that are no packed image of that shape.
std::vector<uint8_t> unpack_image(Shape shape, std::string_view packed);

}  // namespace nnfuzz
