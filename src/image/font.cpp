#include "image/font.h"

#include <algorithm>

namespace nnfuzz {
namespace {

// A character, a space, and a digit of base 32 for each row from the top. The high bit is the left
// pixel.
// clang-format off
constexpr std::string_view kGlyphs[] = {
    "? eh12404", "  0", "0 ehjlphe", "1 4c4444e", "2 eh168gv", "3 u11e11u",
    "4 26aiv22", "5 vgu11he", "6 68guhhe", "7 v124488", "8 ehhehhe", "9 ehhf12c",
    "A 4ahhvhh", "B uhhuhhu", "C ehggghe", "D uhhhhhu", "E vgguggv", "F vgguggg",
    "G ehgjhhe", "H hhhvhhh", "I e44444e", "J 11111he", "K hikokih", "L ggggggv",
    "M hrllhhh", "N hpljhhh", "O ehhhhhe", "P uhhuggg", "Q ehhhlid", "R uhhukih",
    "S fgge11u", "T v444444", "U hhhhhhe", "V hhhhaa4", "W hhhllrh", "X hha4ahh",
    "Y hha4444", "Z v1248gv", "a 00e1fhf", "b gguhhhu", "c 00fgggf", "d 11fhhhf",
    "e 00ehvgf", "f 78u8888", "g 00fhhhf1e", "h gguhhhh", "i 40c444e", "j 2062222ic",
    "k ggiksih", "l c444443", "m 00qllll", "n 00uhhhh", "o 00ehhhe", "p 00uhhhugg",
    "q 00fhhhf11", "r 00mpggg", "s 00fge1u", "t 88u8887", "u 00hhhhf", "v 00hhha4",
    "w 00hhlla", "x 00ha4ah", "y 00hhhhf1e", "z 00v248v", ". 0000004", ", 000000448",
    ": 0040004", "; 004000448", "- 0000e", "+ 0044v44", "= 000v0v", "_ 0000000v",
    "< 0024842", "> 0084248", "( 24888842", ") 84222248", "[ e888888e", "] e222222e",
    "/ 122488g", "% pp248jj", "# aavavaa", "' 44", "\" aa", "! 4444404",
    "* 0lel", "| 44444444", "& ciiclid", "$ 4fke5u4", "@ ehnlnge", "\\ g884221",
    "^ 4ah", "` 84", "{ 34484443", "} o442444o", "~ 008l2",
};
// clang-format on

const std::string_view* find_glyph(char c) {
  return std::ranges::find(kGlyphs, c, [](std::string_view glyph) { return glyph[0]; });
}

}  // namespace

bool has_glyphs(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return find_glyph(c) != std::end(kGlyphs); });
}

int glyph_row(char c, int y) {
  const std::string_view* found = find_glyph(c);
  const std::string_view rows = (found != std::end(kGlyphs) ? *found : kGlyphs[0]).substr(2);
  if (y >= std::ssize(rows)) return 0;
  return rows[y] <= '9' ? rows[y] - '0' : rows[y] - 'a' + 10;
}

}  // namespace nnfuzz
