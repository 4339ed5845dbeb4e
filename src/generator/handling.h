// What everyday handling does to an image. An error that does not survive it tells a user little.
#pragma once

#include <cstdint>
#include "image/image.h"

namespace nnfuzz {

// Each in one of the eight directions, at random. The border is filled from the nearest edge.
Images shifted_by_a_pixel(ImageSpan images, uint64_t key);

// Saved and read again, at the quality that Pillow and libjpeg take by default.
Images through_jpeg(ImageSpan images);

}  // namespace nnfuzz
