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

// How the pixels of an upright image lie in the stored one.
struct Turn {
  bool transposed;  // its rows are the stored columns
  bool from_right;  // the stored columns are counted backwards
  bool from_bottom;

  explicit Turn(int orientation)
      : transposed(orientation >= 5),
        from_right(orientation == 2 || orientation == 3 || orientation >= 7),
        from_bottom(orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {}
};

struct StoredImage {
  Image image;
  int orientation = 1;
};

// As decode_image, but not yet turned upright.
StoredImage decode_stored(std::string_view bytes, const std::string& name, bool alpha = false);

// The image the right way up.
Image upright(Image image, int orientation);

}  // namespace nnfuzz
