// A small bitmap font for captions.
#pragma once

namespace nnfuzz {

constexpr int kGlyphWidth = 3;
constexpr int kGlyphHeight = 5;

// Whether the glyph for `c` has ink at (x, y). Letters are capitals; what the font lacks is "?".
bool glyph_ink(char c, int x, int y);

}  // namespace nnfuzz
