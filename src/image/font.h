// A small bitmap font for captions.
#pragma once

#include <string_view>

namespace nnfuzz {

constexpr int kGlyphWidth = 5;
constexpr int kGlyphHeight = 9;

bool has_glyphs(std::string_view text);
// The ink in one row of the glyph, with the left pixel as the high bit. What the font lacks is "?".
int glyph_row(char c, int y);

}  // namespace nnfuzz
