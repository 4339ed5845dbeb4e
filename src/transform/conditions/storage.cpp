// The conditions of how an image is stored and sent.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "image/codec.h"
#include "transform/conditions/dose.h"

namespace nnfuzz::transforms {
namespace {

constexpr Levels kQuality{{25, 18, 15, 10, 7}, {80, 65, 58, 50, 40}, 100};
constexpr Levels kResolution{{.6, .5, .4, .3, .25}, {.95, .9, .85, .75, .65}, 1};

// libjpeg-turbo keeps its integer DCT's results from one release to the next, and a test pins them.
void compress(Dose& dose, const Canvas& canvas) {
  constexpr int kLongestJpegSide = 65'500;
  if (std::max(canvas.shape.height, canvas.shape.width) > kLongestJpegSide) {
    throw InputError("jpeg_compression: takes sides of up to {} pixels; give a smaller --size",
                     kLongestJpegSide);
  }
  const int quality = std::lround(dose(kQuality));
  const Image decoded = decode_image(encode_jpeg(canvas.shape, canvas.in, quality), "JPEG");
  std::ranges::copy(decoded.pixels, canvas.out.begin());
}

// Where the `index`th of `fewer` boxes starts, among `size` pixels.
size_t box_start(size_t index, size_t fewer, size_t size) {
  return (2 * index * size + fewer) / (2 * fewer);
}

void coarsen(Dose& dose, const Canvas& canvas) {
  const double kept = dose(kResolution);
  const size_t height = canvas.shape.height;
  const size_t width = canvas.shape.width;
  const size_t channels = canvas.shape.channels;
  const size_t stride = width * channels;
  const size_t rows = std::max<size_t>(1, static_cast<size_t>(height * kept + 1e-3));
  const size_t columns = std::max<size_t>(1, static_cast<size_t>(width * kept + 1e-3));
  std::vector<uint32_t> starts(columns + 1);
  for (size_t i = 0; i <= columns; ++i) starts[i] = box_start(i, columns, width) * channels;
  std::vector<uint16_t> sums(stride);
  for (size_t row = 0; row < rows; ++row) {
    const size_t top = box_start(row, rows, height);
    const size_t lines = box_start(row + 1, rows, height) - top;
    std::ranges::fill(sums, 0);
    for (size_t y = top; y < top + lines; ++y) {
      std::transform(sums.begin(), sums.end(), &canvas.in[y * stride], sums.begin(), std::plus());
    }
    // Enlarging by the nearest pixel gives each box its own pixels back.
    uint8_t* out = &canvas.out[top * stride];
    for (size_t i = 0; i < columns; ++i) {
      const size_t first = starts[i];
      const size_t end = starts[i + 1];
      const float share = static_cast<float>(channels) / static_cast<float>(lines * (end - first));
      for (size_t c = first; c < first + channels; ++c) {
        int sum = 0;
        for (size_t x = c; x < end; x += channels) sum += sums[x];
        const auto mean = static_cast<uint8_t>(static_cast<int>(2 * sum * share + 1) / 2);
        for (size_t x = c; x < end; x += channels) out[x] = mean;
      }
    }
    for (size_t y = 1; y < lines; ++y) std::copy_n(out, stride, out + y * stride);
  }
}

}  // namespace

Transform jpeg_compression() {
  return condition_row(
      "real/jpeg_compression", "Saved at a low quality", Cause::kStorage, on_pixels<compress>,
      [](const Dose& dose) { return fmt::format("JPEG quality {}", std::lround(dose(kQuality))); });
}

Transform pixelate() {
  return condition_row("real/pixelate", "Taken at a low resolution", Cause::kStorage,
                       on_pixels<coarsen>, [](const Dose& dose) {
                         return fmt::format("{} of the resolution", percent(dose(kResolution), 0));
                       });
}

}  // namespace nnfuzz::transforms
