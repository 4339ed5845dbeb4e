#include "image/sheet.h"

#include <gtest/gtest.h>

#include "image/codec.h"

namespace nnfuzz {
namespace {

struct SheetColours {
  int blue = 0;
  int red = 0;
};

SheetColours sheet_colours(const std::vector<Tile>& tiles) {
  const Image sheet = decode_image(contact_sheet_png(tiles, 2, 2), "sheet");
  SheetColours colours;
  for (size_t i = 0; i < sheet.pixels.size(); i += 3) {
    colours.blue += sheet.pixels[i] == 0 && sheet.pixels[i + 2] == 255 ? 1 : 0;
    colours.red += sheet.pixels[i] > 150 && sheet.pixels[i + 2] < 100 ? 1 : 0;
  }
  return colours;
}

TEST(Sheet, EnlargesSmallImagesWithoutBlurAndMarksAlerts) {
  const Image blue_and_black{{1, 2, 3}, {0, 0, 255, 0, 0, 0}};
  const SheetColours calm = sheet_colours({{blue_and_black, "7"}, {}, {blue_and_black}});
  EXPECT_EQ(calm.blue, 2 * 48 * 48);
  EXPECT_EQ(calm.red, 0);
  const int frame = sheet_colours({{blue_and_black, "", true}}).red;
  EXPECT_GT(frame, 0);
  EXPECT_GT(sheet_colours({{blue_and_black, std::string(500, 'W') + "\né", true}}).red, frame);
}

TEST(Sheet, DrawsEveryLetterOfACaption) {
  const auto ink = [](const std::string& caption) {
    const Image black{{1, 96, 1}, std::vector<uint8_t>(96)};
    return sheet_colours({{black, caption, true}}).red - sheet_colours({{black, "", true}}).red;
  };
  for (const std::string caption :
       {"great white shark, man-eater 100%", "a_name_that_is_far_too_long_for_a_line"}) {
    int letters = 0;
    for (const char c : caption) letters += ink({c});
    EXPECT_EQ(ink(caption), letters) << caption;
  }
  EXPECT_EQ(legible_name("fire hydrant", 10), "fire hydrant");
  EXPECT_EQ(legible_name("piéton’s Straße {$}", 10), "pieton's Strasse {$}");
  EXPECT_EQ(legible_name("消火栓", 10), "class 10");
}

TEST(Sheet, IsBlankWithNoTiles) { EXPECT_EQ(sheet_colours({}).blue, 0); }

}  // namespace
}  // namespace nnfuzz
