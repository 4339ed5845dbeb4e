// Images in an array: which axis is which, what scale the values have, and reading them.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "data/form.h"

namespace nnfuzz {
namespace {

// The raw bytes read between two rounds of conversion, and those that settle the values' scale.
constexpr size_t kChunkBytes = size_t{1} << 23;
constexpr uint64_t kSampleBytes = uint64_t{1} << 25;

struct Layout {
  uint64_t rows, height, width, channels;  // a fourth channel is alpha
  bool planar = false;
};

[[noreturn]] void not_images(const StoredArray& array, std::string_view fix) {
  throw InputError("{}: an array of shape {} is not a set of images; {}", array.name,
                   array.dims_text(), fix);
}

Layout two_axis_layout(const StoredArray& array, const DataOptions& options) {
  const uint64_t rows = array.dims[0];
  const uint64_t length = array.dims[1];
  const uint64_t height = options.shape.height;
  const uint64_t width = options.shape.width;
  if (length == height * width) return {rows, height, width, 1};
  if (rows == height && length == width) return {1, height, width, 1};
  const auto side = static_cast<uint64_t>(std::sqrt(length));
  if ((height == 0 || !options.for_model) && side * side == length) return {rows, side, side, 1};
  if (length == 3 * height * width) {
    not_images(array,
               "flat rows do not say how colours are ordered, so reshape it to NHWC or NCHW");
  }
  not_images(array, height == 0 ? "reshape it to NHW, NHWC or NCHW"
                                : fmt::format("flat rows need {}x{} values", height, width));
}

Layout layout_of(const StoredArray& array, const DataOptions& options) {
  const auto& d = array.dims;
  const auto channels = [](uint64_t size) { return size == 1 || size == 3 || size == 4; };
  if (array.type.text()) not_images(array, "it holds text");
  if (array.count() == 0)
    throw InputError("{}: holds no images; check how it was saved", array.name);
  if (d.size() == 2) return two_axis_layout(array, options);
  if (d.size() == 3 && d[2] == 3 && options.shape.width != 3) return {1, d[0], d[1], 3};
  if (d.size() == 3) return {d[0], d[1], d[2], 1};
  if (d.size() == 4 && channels(d[3])) return {d[0], d[1], d[2], d[3]};
  if (d.size() == 4 && channels(d[1])) return {d[0], d[2], d[3], d[1], d[1] > 1};
  not_images(array, d.size() == 1 ? "if it holds labels, name the images instead"
                                  : "save it as NHW, NHWC or NCHW, with 1 or 3 channels");
}

void check_limits(const StoredArray& array, const Layout& layout) {
  if (layout.height * layout.width > kMaxImagePixels) {
    throw InputError("{}: its images are {}x{} pixels, over the limit of {} million; shrink them",
                     array.name, layout.height, layout.width, kMaxImagePixels / 1'000'000);
  }
  if (layout.rows > kMaxRows) {
    throw InputError("{}: has {} images, over the limit of {}; split it", array.name,
                     with_commas(layout.rows), with_commas(kMaxRows));
  }
}

// The value that stands for white: 1, 255 or 65535.
double white_level(const StoredArray& array) {
  const ArrayType type = array.type;
  if (type.kind == ArrayType::kBool) return 1;
  const bool sixteen_bits = type.kind == ArrayType::kUnsigned && type.size == 2;
  if (type.kind != ArrayType::kFloat && !sixteen_bits) return 255;
  const auto stream = array.open();
  std::vector<uint8_t> raw(kValueBlock * type.size);
  std::array<double, kValueBlock> values;
  double largest = 0;
  for (uint64_t left = std::min(array.count(), kSampleBytes / type.size); left > 0;) {
    const size_t count = std::min<uint64_t>(left, kValueBlock);
    stream->read({raw.data(), count * type.size});
    type.decode(raw.data(), {values.data(), count});
    for (size_t i = 0; i < count; ++i) largest = std::max(largest, values[i]);
    left -= count;
  }
  if (sixteen_bits) return largest > 255 ? 65535 : 255;
  // Floats a little over 1 are unit values gone wrong, not nearly black images.
  return largest < 2 ? 1 : 255;
}

class ArrayRows final : public ImageRows {
 public:
  ArrayRows(const StoredArray& array, const Layout& layout)
      : array_(array),
        layout_(layout),
        white_(white_level(array)),
        row_bytes_(array.count() / layout.rows * array.type.size),
        stream_(array.open()) {
    count = layout.rows;
    colour = layout.channels > 1;
    first_shape = {static_cast<int>(layout.height), static_cast<int>(layout.width), colour ? 3 : 1};
  }

  void read(std::span<const uint32_t> rows, bool alpha, WorkerPool& pool, const Take& take,
            std::span<std::string> /*problems*/) override {
    const bool as_stored = plain_bytes() && !layout_.planar && layout_.channels != 4;
    const size_t step = std::max<size_t>(1, kChunkBytes / row_bytes_);
    for (size_t first = 0; first < rows.size(); first += step) {
      const size_t length = std::min(step, rows.size() - first);
      raw_.resize(length * row_bytes_);
      for (size_t i = 0; i < length; ++i)
        read_row(rows[first + i], {&raw_[i * row_bytes_], row_bytes_});
      pool.run(length, [&](int, size_t i) {
        if (as_stored) return take(first + i, first_shape, {&raw_[i * row_bytes_], row_bytes_}, {});
        std::vector<uint8_t> pixels = to_pixels(&raw_[i * row_bytes_], rows[first + i]);
        if (layout_.planar || layout_.channels == 4)
          pixels = to_rgb(pixels, alpha && layout_.channels == 4);
        take(first + i, first_shape, pixels, {});
      });
    }
  }

 private:
  bool plain_bytes() const {
    return array_.type.kind == ArrayType::kUnsigned && array_.type.size == 1;
  }

  void read_row(uint64_t row, Pixels out) {
    if (row < next_row_) {
      stream_ = array_.open();
      next_row_ = 0;
    }
    stream_->skip((row - next_row_) * row_bytes_);
    stream_->read(out);
    next_row_ = row + 1;
    if (next_row_ == count) stream_->finish();
  }

  std::vector<uint8_t> to_pixels(const uint8_t* raw, uint32_t row) const {
    if (plain_bytes()) return {raw, raw + row_bytes_};
    std::vector<uint8_t> pixels(row_bytes_ / array_.type.size);
    std::array<double, kValueBlock> values;
    const double scale = 255 / white_;
    for (size_t first = 0; first < pixels.size(); first += kValueBlock) {
      const size_t length = std::min(kValueBlock, pixels.size() - first);
      array_.type.decode(raw + first * array_.type.size, {values.data(), length});
      for (size_t i = 0; i < length; ++i) {
        const double level = values[i] * scale + 0.5;
        if (!(level >= 0 && level < 256)) bad_value(values[i], row);
        pixels[first + i] = static_cast<uint8_t>(level);
      }
    }
    return pixels;
  }

  std::vector<uint8_t> to_rgb(const std::vector<uint8_t>& pixels, bool alpha) const {
    const size_t area = layout_.height * layout_.width;
    const size_t pixel_step = layout_.planar ? 1 : layout_.channels;
    const size_t channel_step = layout_.planar ? area : 1;
    std::vector<uint8_t> rgb(3 * area);
    for (size_t i = 0; i < area; ++i) {
      for (size_t c = 0; c < 3; ++c)
        rgb[3 * i + c] = pixels[i * pixel_step + (alpha ? 3 : c) * channel_step];
    }
    return rgb;
  }

  [[noreturn]] void bad_value(double value, uint32_t row) const {
    throw InputError(
        "{}: image {} has the value {:.6g}, but pixels run from 0 to 255 or from 0 to 1; save the "
        "images before any normalising, and give that as --preprocess",
        array_.name, row, value);
  }

  StoredArray array_;
  Layout layout_;
  double white_;
  size_t row_bytes_;
  std::unique_ptr<ByteStream> stream_;
  uint64_t next_row_ = 0;
  std::vector<uint8_t> raw_;
};

}  // namespace

std::unique_ptr<ImageRows> array_rows(const StoredArray& array, const DataRequest& request) {
  const Layout layout = layout_of(array, request.options);
  check_limits(array, layout);
  auto rows = std::make_unique<ArrayRows>(array, layout);
  const Shape stored = rows->first_shape;
  const Shape wanted = request.options.shape;
  const bool resized =
      wanted.height != 0 && (wanted.height != stored.height || wanted.width != stored.width);
  if (request.options.for_model && resized && wanted.channels == 1 && rows->colour) {
    throw InputError(
        "{}: holds {} colour images, but the model takes {} grey ones; check that they belong "
        "together, and if so use `nnfuzz convert` first",
        request.name(), stored.text(), wanted.text());
  }
  return rows;
}

}  // namespace nnfuzz
