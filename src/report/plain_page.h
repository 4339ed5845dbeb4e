// A small page in the report's style, which works offline.
#pragma once

#include "image/image.h"

namespace nnfuzz {

// Users' text as that of an element or a quoted attribute, and as valid UTF-8.
std::string html_text(const std::string& text);
// An <img> that holds the image, shrunk if it is large.
std::string image_element(Shape shape, ConstPixels pixels, const std::string& description);
// `title` is text, and `body` is HTML.
std::string plain_page(const std::string& title, const std::string& body,
                       std::string_view script = {});

}  // namespace nnfuzz
