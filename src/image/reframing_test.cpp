#include "image/reframing.h"

#include <gtest/gtest.h>

#include <cmath>

namespace nnfuzz {
namespace {

constexpr Shape kPhoto{90, 150, 3};
constexpr Shape kInput{32, 32, 3};
const Framing kFramings[] = {
    {Framing::kStretch}, {Framing::kCrop}, {Framing::kLetterbox}, {Framing::kCornerLetterbox}};

std::vector<uint8_t> waves() {
  std::vector<uint8_t> pixels(kPhoto.size());
  for (size_t i = 0; i < pixels.size(); ++i) {
    const size_t line = i / 3 / kPhoto.width;
    pixels[i] = std::lround(128 + 60 * std::sin(static_cast<double>(i / 3 % kPhoto.width) / 9) +
                            60 * std::cos(static_cast<double>(line) / 7));
  }
  return pixels;
}

std::vector<uint8_t> fitted(Shape shape, const Framing& framing) {
  std::vector<uint8_t> pixels(shape.size());
  fit_image(kPhoto, waves(), shape, framing, pixels);
  return pixels;
}

// The root mean square, between the photo framed directly and framed by way of that image.
double error_by_way_of(const View& image, const View& view) {
  const Photo photo{kPhoto, place(kPhoto, image.shape, image.framing)};
  std::vector<uint8_t> pixels(view.shape.size());
  Reframing(image.shape, &photo, view).apply(fitted(image.shape, image.framing), pixels);
  return std::sqrt(squared_distance(pixels, fitted(view.shape, view.framing)) /
                   static_cast<double>(pixels.size()));
}

TEST(Reframing, GivesWhatFramingThePhotoItselfWould) {
  for (const Framing& framing : kFramings) {
    EXPECT_EQ(error_by_way_of({kPhoto}, {kInput, framing}), 0);
    EXPECT_EQ(error_by_way_of({kInput, framing}, {kInput, framing}), 0);
    EXPECT_LT(error_by_way_of({{64, 64, 3}, {.filter = Framing::kLanczos}}, {kInput, framing}), 1);
    EXPECT_LT(error_by_way_of({{100, 100, 3}, {Framing::kLetterbox}}, {kInput, framing}), 1);
  }
  // Two crops round their edges differently. A shift of one pixel would give an error of about 14.
  EXPECT_LT(error_by_way_of({{56, 56, 3}, {Framing::kCrop}}, {{28, 28, 3}, {Framing::kCrop}}), 7);
}

TEST(Reframing, CarriesBoxesAndMasksBothWays) {
  const Shape image{60, 60, 3};
  const Photo photo{kPhoto, {60, 60}};
  // The photo lies in rows 10 to 39 of the view.
  const Reframing boxed(image, &photo, {{50, 50, 3}, {Framing::kLetterbox}});
  Annotation seen{.boxes = {{{0, 10, 25, 25}}}, .mask = std::vector<uint8_t>(2500)};
  std::fill_n(seen.mask.begin(), 25 * 50, 1);
  const Annotation whole = boxed.to_image(seen);
  EXPECT_EQ(whole.boxes[0].box, (Box{0, 0, 30, 30}));
  EXPECT_EQ(std::ranges::count(whole.mask, 1), 30 * 60);
  EXPECT_EQ(boxed.to_view(whole).boxes[0].box, seen.boxes[0].box);
  EXPECT_EQ(std::ranges::count(boxed.to_view(whole).mask, kNoClass), 20 * 50);

  // This shows the middle 90 of the photo's 150 columns.
  const Reframing cropped(image, &photo, {{30, 30, 3}, {Framing::kCrop, 1}});
  EXPECT_EQ(std::ranges::count(cropped.to_image({.mask = std::vector<uint8_t>(900, 1)}).mask, 1),
            36 * 60);
  EXPECT_TRUE(cropped.to_view(Annotation{.boxes = {{{0, 0, 10, 10}}}}).boxes.empty());
}

}  // namespace
}  // namespace nnfuzz
