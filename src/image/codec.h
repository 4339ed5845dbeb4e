// Image files in and out.
#pragma once

#include <string>
#include <string_view>

#include "image/image.h"

namespace nnfuzz {

constexpr std::string_view kImageFormats = "PNG, JPEG, WebP, BMP, TIFF, GIF or PNM";

// Decodes any of kImageFormats, told by content, to grey or RGB; with `alpha`, to that channel if
// it has one. Throws InputError, whose message starts with `name`.
Image decode_image(std::string_view bytes, const std::string& name, bool alpha = false);

// Whether a file that starts with these bytes, of which 18 are enough, is in one of those formats.
bool looks_like_image(std::string_view start);

std::string encode_png(Shape shape, ConstPixels pixels);

// As Pillow writes it: baseline, with the colours at half the resolution.
std::string encode_jpeg(Shape shape, ConstPixels pixels, int quality);

}  // namespace nnfuzz
