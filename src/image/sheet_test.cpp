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

TEST(Sheet, NeverCutsThroughANumber) {
  const auto sheet = [](const std::string& caption) {
    return contact_sheet_png({{{{1, 96, 1}, std::vector<uint8_t>(96)}, caption}}, 1, 1);
  };
  // Twelve letters fit under this image.
  EXPECT_EQ(sheet("low light 2.7"), sheet("low lig. 2.7"));
  EXPECT_EQ(sheet("airplane 100%"), sheet("airpla. 100%"));
  EXPECT_EQ(sheet("rotate 15.25, blur 3"), sheet("rotate."));
  EXPECT_NE(sheet("low light 27"), sheet("low light 28"));
}

TEST(Sheet, IsBlankWithNoTiles) { EXPECT_EQ(sheet_colours({}).blue, 0); }

}  // namespace
}  // namespace nnfuzz
