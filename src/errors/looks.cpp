#include "errors/looks.h"

#include <array>

#include "stats/rates.h"

namespace nnfuzz {
namespace {

// So many lines of a large photo give nearly the figures that all would.
constexpr int kLinesMeasured = 48;

struct LookSums {
  int64_t pixels = 0, grey = 0, grey_squares = 0;
  int64_t inner_pixels = 0, laplacian_squares = 0;
  int64_t red = 0, green = 0, blue = 0, brightest = 0, dimmest = 0;

  void add_colours(ConstPixels line) {
    for (size_t i = 0; i < line.size(); i += 3) {
      red += line[i];
      green += line[i + 1];
      blue += line[i + 2];
      brightest += std::max({line[i], line[i + 1], line[i + 2]});
      dimmest += std::min({line[i], line[i + 1], line[i + 2]});
    }
  }

  // A line in grey, between its neighbours.
  void add_greys(const std::array<std::vector<int>, 3>& lines) {
    const auto& [above, own, below] = lines;
    for (const int64_t level : own) {
      grey += level;
      grey_squares += level * level;
    }
    for (size_t x = 1; x + 1 < own.size(); ++x) {
      const int64_t laplacian = above[x] + below[x] + own[x - 1] + own[x + 1] - 4 * own[x];
      laplacian_squares += laplacian * laplacian;
    }
    pixels += std::ssize(own);
    inner_pixels += std::max<int64_t>(std::ssize(own) - 2, 0);
  }
};

void to_greys(ConstPixels line, std::vector<int>& greys) {
  if (line.size() == greys.size()) {
    std::ranges::copy(line, greys.begin());
    return;
  }
  for (size_t x = 0; x < greys.size(); ++x)
    greys[x] = (77 * line[3 * x] + 150 * line[3 * x + 1] + 29 * line[3 * x + 2] + 128) >> 8;
}

}  // namespace

Looks looks_of(Shape shape, ConstPixels pixels, const Window& window) {
  const Shape photo = window.shape_in(shape);
  const Window at = window.is_part_of(shape) ? window : Window{};
  const auto line = [&](int y) {
    const size_t row = at.top + std::clamp(y, 0, photo.height - 1);
    return pixels.subspan((row * shape.width + at.left) * shape.channels,
                          static_cast<size_t>(photo.width) * shape.channels);
  };
  LookSums sums;
  std::array<std::vector<int>, 3> greys;
  greys.fill(std::vector<int>(photo.width));
  // An odd step cannot fall in step with JPEG's blocks.
  const int step = (photo.height / kLinesMeasured) | 1;
  for (int y = step / 2; y < photo.height; y += step) {
    for (int i = 0; i < 3; ++i) to_greys(line(y + i - 1), greys[i]);
    sums.add_greys(greys);
    if (shape.channels == 3) sums.add_colours(line(y));
  }
  const double brightness = ratio(sums.grey, sums.pixels);
  const double contrast =
      std::sqrt(std::max(ratio(sums.grey_squares, sums.pixels) - brightness * brightness, 0.0));
  return {brightness,
          contrast,
          ratio(std::sqrt(ratio(sums.laplacian_squares, sums.inner_pixels)), contrast),
          ratio(sums.brightest - sums.dimmest, sums.brightest),
          ratio(sums.red - sums.blue, sums.red + sums.blue),
          ratio(2 * sums.green - sums.red - sums.blue, 2 * sums.green + sums.red + sums.blue)};
}

}  // namespace nnfuzz
