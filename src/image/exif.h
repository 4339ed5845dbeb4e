// The EXIF orientation tag, by which cameras say which way is up.
#pragma once

#include <string_view>

#include "image/image.h"

namespace nnfuzz {

constexpr std::string_view kExifPrefix{"Exif\0\0", 6};

// From 1 to 8. `exif` is a TIFF header and directory, with or without kExifPrefix. A block that is
// damaged or has no such tag gives 1, since the pixels are still good.
int exif_orientation(std::string_view exif);

// The image the right way up.
Image upright(Image image, int orientation);

}  // namespace nnfuzz
