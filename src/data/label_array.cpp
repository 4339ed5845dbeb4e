// Labels in an array.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/labels.h"

namespace nnfuzz {
namespace {

std::string text_label(std::string bytes, const StoredArray& array, size_t row) {
  const char* wide = array.type.big_endian ? "UTF-32BE" : "UTF-32LE";
  const auto text = recode(bytes, array.type.kind == ArrayType::kUnicode ? wide : "UTF-8", "UTF-8");
  // NumPy pads with zeros.
  bytes = text ? trim(text->substr(0, text->find('\0'))) : "";
  if (bytes.empty()) {
    throw InputError("{}: the label of image {} is empty or not valid text; correct it", array.name,
                     row);
  }
  return bytes;
}

int32_t number_label(double value, const StoredArray& array, size_t row) {
  if (value != std::floor(value) || std::abs(value) > INT32_MAX) {
    throw InputError("{}: the label of image {} is {}, which is no class number; correct it",
                     array.name, row, value);
  }
  return static_cast<int32_t>(value);
}

// Smoothed one-hot rows pass too; rows of scores or with several classes do not.
int32_t one_hot_label(const std::vector<double>& values, const StoredArray& array, size_t row) {
  const auto hot = [](double value) { return value > 0.5; };
  const bool unit = std::ranges::all_of(values, [](double v) { return v >= 0 && v <= 1; });
  if (!unit || std::ranges::count_if(values, hot) != 1) {
    throw InputError(
        "{}: has the shape {}, but row {} is not one-hot; give one class an image, or --task "
        "multilabel",
        array.name, array.dims_text(), row);
  }
  return static_cast<int32_t>(std::ranges::find_if(values, hot) - values.begin());
}

}  // namespace

StoredLabels read_label_array(const StoredArray& array, size_t rows, bool sets) {
  const bool one_each = array.count() == rows && (array.dims.size() < 2 || array.dims[0] == 1);
  const uint64_t given = one_each ? rows : array.dims.empty() ? 1 : array.dims[0];
  if (given != rows) {
    throw InputError("{}: has {} for {}; give one label an image", array.name,
                     counted(given, "label"), counted(rows, "image"));
  }
  const uint64_t width = array.count() / rows;
  if (width != 1 &&
      (width == 0 || width > kMaxClasses || array.dims.size() != 2 || array.type.text())) {
    throw InputError("{}: an array of shape {} is not a set of labels; give one class an image",
                     array.name, array.dims_text());
  }
  StoredLabels labels;
  const auto stream = array.open();
  std::vector<uint8_t> raw(width * array.type.size);
  std::vector<double> values(width);
  for (size_t row = 0; row < rows; ++row) {
    stream->read(raw);
    if (array.type.text()) {
      labels.values.push_back(labels.intern(text_label({raw.begin(), raw.end()}, array, row)));
      continue;
    }
    array.type.decode(raw.data(), values);
    if (sets && width > 1) {
      for (size_t i = 0; i < width; ++i) {
        if (values[i] > 0.5) labels.values.push_back(static_cast<int32_t>(i));
      }
      labels.set_ends.push_back(labels.values.size());
      continue;
    }
    labels.values.push_back(width == 1 ? number_label(values[0], array, row)
                                       : one_hot_label(values, array, row));
  }
  stream->finish();
  return labels;
}

}  // namespace nnfuzz
