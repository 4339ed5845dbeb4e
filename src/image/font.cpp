#include "image/font.h"

#include <array>
#include <cstdint>
#include <string_view>

namespace nnfuzz {
namespace {

constexpr std::string_view kCharacters =
    "?0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ .,:;-+=_<>()[]/%#'\"!*|";

// One octal digit a row, from the top; its high bit is the left pixel.
constexpr std::array<uint16_t, kCharacters.size()> kGlyphs = {
    061202, 075557, 026227, 071747, 071317,
    055711, 074717, 074757, 071122, 075757,  // ? 0-8
    075717, 025755, 065656, 034443, 065556,
    074647, 074644, 034553, 055755, 072227,  // 9 A-I
    011152, 055655, 044447, 057755, 065555,
    025552, 065644, 025573, 065655, 034216,  // J-S
    072222, 055557, 055552, 055775, 055255,
    055222, 071247, 000000, 000002, 000024,  // T-Z space . ,
    002020, 002024, 000700, 002720, 007070,
    000007, 012421, 042124, 012221, 042224,  // : to )
    032223, 062226, 011244, 051245, 057575,
    022000, 055000, 022202, 005250, 022222,  // [ to |
};

}  // namespace

bool glyph_ink(char c, int x, int y) {
  const size_t found =
      kCharacters.find(c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c);
  const int bit = kGlyphWidth * (kGlyphHeight - y) - 1 - x;
  return (kGlyphs[found == std::string_view::npos ? 0 : found] >> bit & 1) != 0;
}

}  // namespace nnfuzz
