#include "image/sheet.h"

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
constexpr int kLineHeight = (kGlyphHeight + 2) * kDot;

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

// A number is kept whole or left out, since a part of it would read as another.
std::string shortened(const std::string& text, size_t room) {
  if (text.size() <= room) return text;
  const size_t space = text.rfind(' ');
  const bool keeps_number =
      text.find_first_of("0123456789") == space + 1 && text.size() - space + 3 < room;
  const std::string tail = keeps_number ? text.substr(space) : "";
  const size_t last = text.find_last_not_of("0123456789.+- ", room - tail.size() - 2);
  return text.substr(0, last + 1) + "." + tail;
}

void draw_line(Image& sheet, int top, int left, int width, std::string text, Colour colour) {
  text = replace_all(text, {{"°", " deg"}, {"σ ", ""}});
  // One "?" for each other character beyond ASCII, not for each of its bytes.
  std::erase_if(text, [](unsigned char c) { return (c & 0xc0) == 0x80; });
  for (const char c : shortened(text, width / kAdvance)) {
    for (int y = 0; y < kGlyphHeight; ++y) {
      for (int x = 0; x < kGlyphWidth; ++x) {
        if (glyph_ink(c, x, y)) fill(sheet, top + y * kDot, left + x * kDot, kDot, kDot, colour);
      }
    }
    left += kAdvance;
  }
}

}  // namespace

std::string contact_sheet_png(const std::vector<Tile>& tiles, int columns, int group,
                              int largest_side) {
  const int count = static_cast<int>(tiles.size());
  columns = std::clamp(columns, 1, std::max(count, 1));
  int picture_height = 0;
  int cell_width = kSmallestSide + 2 * kFrame;
  int lines = 0;
  for (const Tile& tile : tiles) {
    if (!tile.caption.empty()) lines = std::max<int>(lines, split(tile.caption, '\n').size());
    if (tile.image.pixels.empty()) continue;
    const Shape shown = shown_shape(tile.image.shape, largest_side);
    picture_height = std::max(picture_height, shown.height + 2 * kFrame);
    cell_width = std::max(cell_width, shown.width + 2 * kFrame);
  }
  const int row_height = picture_height + lines * kLineHeight + 2 * kGap;
  const auto left_of = [&](int column) {
    return 2 * kGap + column * (cell_width + kGap) + (group > 1 ? column / group * kGroupGap : 0);
  };
  const int rows = (count + columns - 1) / columns;
  const Shape shape{2 * kGap + rows * row_height, left_of(columns - 1) + cell_width + 2 * kGap, 3};
  Image sheet{shape, std::vector<uint8_t>(shape.size(), kPaper)};
  for (int i = 0; i < count; ++i) {
    const Tile& tile = tiles[i];
    const Colour colour = tile.alert ? kAlert : kInk;
    const int left = left_of(i % columns);
    int top = 2 * kGap + i / columns * row_height;
    if (!tile.image.pixels.empty()) draw_image(sheet, top, left, tile.image, colour, largest_side);
    top += picture_height + 2 * kDot;
    for (const std::string& line : split(tile.caption, '\n')) {
      draw_line(sheet, top, left, cell_width, line, colour);
      top += kLineHeight;
    }
  }
  return encode_png(shape, sheet.pixels);
}

}  // namespace nnfuzz
