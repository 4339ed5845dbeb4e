#include "image/codec.h"

#include "base/random.h"
#include "base/testing.h"
#include "image/exif.h"

namespace nnfuzz {
namespace {

using namespace std::string_literals;

Image speckled_image(Shape shape) {
  Image image{shape, std::vector<uint8_t>(shape.size())};
  Random random(7);
  for (uint8_t& value : image.pixels) value = random.below(256);
  return image;
}

// 8 bits a pixel, run-length coded, with the greys 0, 100 and 200 for a palette.
std::string run_length_bmp(uint32_t width, uint32_t height, const std::string& runs) {
  std::string bytes = "BM";
  for (const uint32_t word : {0U, 0U, 66U, 40U, width, height, 0x80001U, 1U, 0U, 0U, 0U, 3U, 0U, 0U,
                              0x646464U, 0xc8c8c8U}) {
    bytes.append(reinterpret_cast<const char*>(&word), 4);
  }
  return bytes + runs;
}

TEST(Codec, PngKeepsEveryByte) {
  for (const int channels : {1, 3}) {
    const Image image = speckled_image({5, 7, channels});
    const Image again = decode_image(encode_png(image.shape, image.pixels), "a.png");
    EXPECT_EQ(again.shape, image.shape);
    EXPECT_EQ(again.pixels, image.pixels);
  }
}

TEST(Codec, NamesAFileThatIsCutShortOrNoImage) {
  const Image image = speckled_image({8, 8, 3});
  const std::string png = encode_png(image.shape, image.pixels);
  EXPECT_TRUE(
      refuses([&] { decode_image(png.substr(0, 100), "a.png"); }, "a.png: is a damaged PNG"));
  EXPECT_TRUE(refuses([] { decode_image("\xff\xd8\xff\xe0", "b"); }, "b: is a damaged JPEG"));
  EXPECT_TRUE(refuses([] { decode_image("BMW and other makes of car", "c"); }, "c: is not a PNG"));
}

TEST(Codec, BmpRunsLiteralsAndMoves) {
  const std::string runs =
      "\2\1"
      "\0\3\2\0\2\0"
      "\0\0"
      "\0\2\3\0"
      "\x09\2"
      "\0\1"s;
  const Image image = decode_image(run_length_bmp(5, 2, runs), "a.bmp");
  EXPECT_EQ(image.shape, (Shape{2, 5, 1}));
  EXPECT_EQ(image.pixels, (std::vector<uint8_t>{0, 0, 0, 200, 200, 100, 100, 200, 0, 200}));
}

TEST(Codec, RefusesASizeOverTheLimit) {
  EXPECT_TRUE(
      refuses([] { decode_image(run_length_bmp(1 << 20, 1 << 20, "\0\1"s), "a"); }, "limit"));
}

TEST(Exif, ReadsBothByteOrdersAndIgnoresDamage) {
  const std::string little =
      "II*\0\x08\0\0\0"
      "\1\0"
      "\x12\1\3\0\1\0\0\0\6\0\0\0"s;
  const std::string big =
      "Exif\0\0MM\0*\0\0\0\x08"
      "\0\1"
      "\1\x12\0\3\0\0\0\1\0\3\0\0"s;
  EXPECT_EQ(exif_orientation(little), 6);
  EXPECT_EQ(exif_orientation(big), 3);
  for (size_t size = 0; size < little.size(); ++size) {
    EXPECT_EQ(exif_orientation(little.substr(0, size)), 1);
  }
}

TEST(Exif, SixIsAQuarterTurnClockwise) {
  const Image turned = upright({{2, 3, 1}, {1, 2, 3, 4, 5, 6}}, 6);
  EXPECT_EQ(turned.shape, (Shape{3, 2, 1}));
  EXPECT_EQ(turned.pixels, (std::vector<uint8_t>{4, 1, 5, 2, 6, 3}));
}

}  // namespace
}  // namespace nnfuzz
