#include "image/sheet.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "image/codec.h"
#include "image/font.h"
#include "image/resize.h"

namespace nnfuzz {
namespace {

using Colour = std::array<uint8_t, 3>;
constexpr uint8_t kPaper = 255;
constexpr Colour kInk = {40, 40, 40};
constexpr Colour kAlert = {205, 30, 30};

constexpr int kSmallestSide = 96;
constexpr int kFrame = 2;
constexpr int kGap = 6;
constexpr int kGroupGap = 18;
constexpr int kDot = 2;  // the side of one font pixel
constexpr int kAdvance = (kGlyphWidth + 1) * kDot;
constexpr int kLineHeight = (kGlyphHeight + 1) * kDot;
// A cell widens for a word of up to so many letters. A longer one goes on in the next line.
constexpr size_t kLongestWord = 20;

uint8_t* pixel(Image& sheet, int top, int left) {
  return &sheet.pixels[(static_cast<size_t>(top) * sheet.shape.width + left) * 3];
}

void fill(Image& sheet, int top, int left, int height, int width, Colour colour) {
  for (int y = top; y < top + height; ++y) {
    for (int x = left; x < left + width; ++x) std::ranges::copy(colour, pixel(sheet, y, x));
  }
}

// Small images grow by a whole factor, so that single pixels stay sharp; large ones shrink.
Shape shown_shape(Shape shape, int largest_side) {
  const int side = std::max(shape.height, shape.width);
  if (side > largest_side) {
    const auto shrunk = [&](int64_t length) {
      return std::max<int>(1, length * largest_side / side);
    };
    return {shrunk(shape.height), shrunk(shape.width), 3};
  }
  const int factor = (kSmallestSide + side - 1) / side;
  return {shape.height * factor, shape.width * factor, 3};
}

void draw_image(Image& sheet, int top, int left, const Image& image, Colour frame,
                int largest_side) {
  const Shape shown = shown_shape(image.shape, largest_side);
  const int factor = std::max(1, shown.width / image.shape.width);
  const Shape fitted{shown.height / factor, shown.width / factor, 3};
  std::vector<uint8_t> rgb(fitted.size());
  fit_image(image.shape, image.pixels, fitted, {}, rgb);
  fill(sheet, top, left, shown.height + 2 * kFrame, shown.width + 2 * kFrame, frame);
  for (int y = 0; y < shown.height; ++y) {
    for (int x = 0; x < shown.width; ++x) {
      std::copy_n(&rgb[(y / factor * fitted.width + x / factor) * 3], 3,
                  pixel(sheet, top + kFrame + y, left + kFrame + x));
    }
  }
}

// Text that is not UTF-8 stays as it is.
std::string without_accents(const std::string& text) {
  uint8_t* mapped = nullptr;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STRIPMARK);
  const auto size = utf8proc_map(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text),
                                 &mapped, options);
  const std::unique_ptr<uint8_t, decltype(&std::free)> owned(mapped, std::free);
  return size < 0 ? text : std::string(mapped, mapped + size);
}

std::string plain_caption(const Tile& tile) {
  return replace_all(tile.caption, {{"°", " deg"}, {"σ ", ""}, {"×", "x"}, {"±", "+/-"}});
}

// A line may end after any of these.
constexpr const char* kBreaks = " _-/\n";

size_t longest_word(const Tile& tile) {
  const std::string caption = plain_caption(tile);
  size_t longest = 0;
  for (size_t first = 0, end = 0; first < caption.size(); first = end + 1) {
    end = std::min(caption.find_first_of(kBreaks, first), caption.size());
    longest =
        std::max(longest, trim(std::string_view(caption).substr(first, end + 1 - first)).size());
  }
  return std::min(longest, kLongestWord);
}

// Of a text that is longer than the room. It ends at a space if it can.
size_t line_length(std::string_view text, size_t room) {
  if (const size_t space = text.rfind(' ', room); space != text.npos) return space;
  const size_t mark = text.find_last_of(kBreaks, room - 1);
  return mark != text.npos ? mark + 1 : room;
}

std::vector<std::string> caption_lines(const Tile& tile, size_t room) {
  std::vector<std::string> lines;
  for (const std::string& paragraph : split(plain_caption(tile), '\n')) {
    for (std::string_view rest = trim(paragraph); !rest.empty();) {
      const size_t end = rest.size() <= room ? rest.size() : line_length(rest, room);
      lines.emplace_back(rest.substr(0, end));
      rest = trim(rest.substr(end));
    }
  }
  return lines;
}

void draw_line(Image& sheet, int top, int left, std::string_view text, Colour colour) {
  for (const char c : text) {
    for (int y = 0; y < kGlyphHeight; ++y) {
      const int ink = glyph_row(c, y);
      for (int x = 0; x < kGlyphWidth; ++x) {
        if ((ink >> (kGlyphWidth - 1 - x) & 1) != 0)
          fill(sheet, top + y * kDot, left + x * kDot, kDot, kDot, colour);
      }
    }
    left += kAdvance;
  }
}

}  // namespace

std::string legible_name(const std::string& name, int label) {
  constexpr size_t kLongestName = 130;  // ImageNet's longest has 121 letters
  const std::string plain = replace_all(
      without_accents(name), {{"ß", "ss"}, {"’", "'"}, {"‘", "'"}, {"–", "-"}, {"—", "-"}});
  return plain.size() <= kLongestName && has_glyphs(plain) ? plain : fmt::format("class {}", label);
}

std::string contact_sheet_png(const std::vector<Tile>& tiles, int columns, int group,
                              int largest_side) {
  const int count = static_cast<int>(tiles.size());
  columns = std::clamp(columns, 1, std::max(count, 1));
  int picture_height = 0;
  int cell_width = kSmallestSide + 2 * kFrame;
  for (const Tile& tile : tiles) {
    cell_width = std::max(cell_width, static_cast<int>(longest_word(tile)) * kAdvance);
    if (tile.image.pixels.empty()) continue;
    const Shape shown = shown_shape(tile.image.shape, largest_side);
    picture_height = std::max(picture_height, shown.height + 2 * kFrame);
    cell_width = std::max(cell_width, shown.width + 2 * kFrame);
  }
  const auto lines_of = [&](int i) { return caption_lines(tiles[i], cell_width / kAdvance); };
  std::vector<int> tops{2 * kGap};  // of each row, and then the bottom
  for (int first = 0; first < count; first += columns) {
    int lines = 0;
    for (int i = first; i < std::min(first + columns, count); ++i)
      lines = std::max<int>(lines, lines_of(i).size());
    tops.push_back(tops.back() + picture_height + lines * kLineHeight + 3 * kGap);
  }
  const auto left_of = [&](int column) {
    return 2 * kGap + column * (cell_width + 2 * kGap) +
           (group > 1 ? column / group * kGroupGap : 0);
  };
  const Shape shape{tops.back(), left_of(columns - 1) + cell_width + 2 * kGap, 3};
  Image sheet{shape, std::vector<uint8_t>(shape.size(), kPaper)};
  for (int i = 0; i < count; ++i) {
    const Tile& tile = tiles[i];
    const Colour colour = tile.alert ? kAlert : kInk;
    const int left = left_of(i % columns);
    int top = tops[i / columns];
    if (!tile.image.pixels.empty()) draw_image(sheet, top, left, tile.image, colour, largest_side);
    top += picture_height + 2 * kDot;
    for (const std::string& line : lines_of(i)) {
      draw_line(sheet, top, left, line, colour);
      top += kLineHeight;
    }
  }
  return encode_png(shape, sheet.pixels);
}

}  // namespace nnfuzz
