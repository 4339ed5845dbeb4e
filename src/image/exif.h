// The EXIF orientation tag, by which cameras say which way is up.
#pragma once

#include <string>
#include <string_view>

#include "image/image.h"

namespace nnfuzz {

constexpr std::string_view kExifPrefix{"Exif\0\0", 6};

// From 1 to 8: that of `exif`, a TIFF header and directory with or without kExifPrefix, else that
// of an XMP packet. Blocks that are damaged or have none give 1, since the pixels are still good.
int exif_orientation(std::string_view exif, std::string_view xmp = {});

// The block that ImageMagick keeps as a PNG's text: three lines of heading, then hexadecimal.
std::string exif_from_hex(std::string_view text);

// The image the right way up.
Image upright(Image image, int orientation);

}  // namespace nnfuzz
