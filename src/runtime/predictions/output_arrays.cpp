// Predictions as an .npz; see prediction_file.h.
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "data/array.h"
#include "data/form.h"
#include "data/image_list.h"
#include "data/labels.h"
#include "runtime/predictions/prediction_file.h"

namespace nnfuzz {
namespace {

struct OutputArray {
  std::string name;
  Dims dims;           // for one image, with a batch axis
  bool whole = false;  // it holds class numbers or counts
  std::vector<float> values;

  bool has_one_axis() const { return std::ranges::count(dims, 1) + 1 >= std::ssize(dims); }
};

// A device may give a softmax's own bytes, which stand for 256ths from the lowest byte up.
void restore_probabilities(float lowest, OutputArray& output) {
  const size_t size = element_count(output.dims);
  for (size_t first = 0; first < output.values.size(); first += size) {
    const double sum = std::reduce(&output.values[first], &output.values[first] + size,
                                   -double{lowest} * static_cast<double>(size));
    if (sum < 128 || sum > 280) return;
  }
  for (float& value : output.values) value = (value - lowest) / 256;
}

OutputArray read_output(const std::string& name, const StoredArray& array) {
  if (array.count() * sizeof(float) > kMaxLoadedBytes)
    throw InputError("{}: takes over {} GiB; save the outputs of fewer images", array.name,
                     kMaxLoadedBytes >> 30);
  OutputArray output{
      name,
      {array.dims.begin() + 1, array.dims.end()},
      array.type.kind != ArrayType::kFloat && (array.type.size >= 4 || array.dims.size() == 1)};
  // numpy.stack keeps each output's own batch axis, and numpy.concatenate does not.
  if (output.dims.empty() || output.dims[0] != 1 || (output.dims.size() == 1 && !output.whole))
    output.dims.insert(output.dims.begin(), 1);
  if (output.dims.size() == 1 && !output.whole) output.dims.push_back(1);
  output.values.reserve(array.count());
  const auto stream = array.open();
  std::vector<uint8_t> bytes;
  std::vector<double> block;
  for (uint64_t left = array.count(); left > 0; left -= block.size()) {
    throw_if_interrupted();
    block.resize(std::min<uint64_t>(left, 64 * kValueBlock));
    bytes.resize(block.size() * array.type.size);
    stream->read(bytes);
    array.type.decode(bytes.data(), block);
    output.values.insert(output.values.end(), block.begin(), block.end());
  }
  stream->finish();
  if (array.type.size == 1 && output.has_one_axis() && element_count(output.dims) > 1)
    restore_probabilities(array.type.kind == ArrayType::kSigned ? -128 : 0, output);
  return output;
}

// YOLO's heads have a row, or three, for each cell of three grids.
int side_of_pyramid(int64_t rows) {
  for (const int64_t per_cell : {21, 63}) {
    const int64_t cells =
        std::llround(std::sqrt(static_cast<double>(rows) / static_cast<double>(per_cell)));
    if (cells >= 3 && cells * cells * per_cell == rows) return static_cast<int>(32 * cells);
  }
  return 0;
}

std::vector<std::string> texts_of(const StoredArray& array) {
  if (array.count() != static_cast<uint64_t>(array.dims[0])) return {};
  const StoredLabels stored = read_label_array(array, array.count());
  std::vector<std::string> texts;
  for (size_t i = 0; !stored.texts.empty() && i < stored.values.size(); ++i)
    texts.push_back(stored.texts[stored.values[i]]);
  return texts;
}

// Other texts are labels, or the names of the classes.
bool names_images(const std::string& array, const std::vector<std::string>& texts) {
  return !texts.empty() && (lower_case(array).find("file") != std::string::npos ||
                            lower_case(array).find("path") != std::string::npos ||
                            lower_case(array).find("image") != std::string::npos ||
                            std::ranges::all_of(texts, has_image_extension));
}

// Those that `convert` keeps beside the images in an .npz; empty if there are none.
std::vector<std::string> names_in(const std::string& data, size_t rows) {
  if (!fs::is_regular_file(data) || !file_start(data).starts_with("PK")) return {};
  for (const ZipMember& member : open_zip(data)) {
    if (member.name != "file.npy") continue;
    if (std::vector<std::string> names = texts_of(read_array(member.open)); names.size() == rows)
      return names;
  }
  return {};
}

class OutputArrays : public PredictionFile {
 public:
  explicit OutputArrays(std::string path) : path_(std::move(path)) {
    for (const ZipMember& member : open_zip(path_)) {
      if (member.name.ends_with(".npy"))
        add(member.name.substr(0, member.name.size() - 4), read_array(member.open));
    }
    // Beside a classifier's scores, a number for each image is its answer, its label or a time.
    const bool has_rows = std::ranges::any_of(
        outputs_, [](const OutputArray& one) { return element_count(one.dims) > 1; });
    if (std::ranges::all_of(outputs_, &OutputArray::has_one_axis) &&
        std::ranges::none_of(outputs_, [](const OutputArray& one) {
          return one.name.find("box") != std::string::npos;
        }))
      std::erase_if(outputs_, [&](const OutputArray& one) {
        return (one.whole || has_rows) && element_count(one.dims) == 1;
      });
    if (!outputs_.empty() && !files_.empty() && files_.size() != count_)
      throw InputError("{}: names {}, and has outputs for {}; give each array a row for each image",
                       path_, counted(files_.size(), "image"), with_commas(count_));
    if (outputs_.empty()) {
      throw InputError(
          "{}: holds no array of scores or other outputs; save all that the model gives for each "
          "image, and not only its class",
          path_);
    }
  }

  Outline outline() const override {
    Outline outline;
    for (const OutputArray& one : outputs_)
      outline.outputs.push_back({one.name, type_of(one), one.dims});
    return outline;
  }

  int side() const override {
    constexpr int kAnySide = 64;
    if (std::ranges::all_of(outputs_, &OutputArray::has_one_axis)) return kAnySide;
    const Dims& dims = outputs_[0].dims;
    return dims.size() == 3 ? side_of_pyramid(std::ranges::max(dims)) : 0;
  }

  Tensor output(const std::string& name, int32_t entry, const RowQuery& query) const override {
    if (entry < 0 || std::cmp_greater_equal(entry, count_)) {
      throw InputError(
          "{}: has no outputs for the image in row {}; save those of every image, or give data "
          "that hold only its own",
          path_, query.row);
    }
    const OutputArray& one = *std::ranges::find(outputs_, name, &OutputArray::name);
    const size_t size = element_count(one.dims);
    const auto values = std::span(one.values).subspan(entry * size, size);
    if (type_of(one) == ElementType::kFloat32) return Tensor::of_floats(one.dims, values);
    return Tensor::of_ints(one.dims, Dims(values.begin(), values.end()));
  }

  std::vector<int32_t> entries_for(const DataReader& reader, const std::string& data,
                                   Console& console) const override {
    const size_t rows = reader.info().rows;
    const bool has_files = reader.file(0) != nullptr;
    const std::vector<std::string> converted =
        files_.empty() || has_files ? std::vector<std::string>() : names_in(data, rows);
    std::vector<int32_t> entries;
    if (!files_.empty() && (has_files || !converted.empty())) {
      entries = (has_files ? ImageFinder(reader) : ImageFinder(converted)).places_of(files_, path_);
    } else if (!rows_.empty()) {
      entries = entries_by_row(rows);
    } else if (count_ == rows) {
      if (!files_.empty())
        console.warn(
            fmt::format("{}: has no names for its images, so those in {} are not used, and the "
                        "rows are taken in order",
                        data, path_));
      return {};
    } else {
      throw InputError(
          "{}: has outputs for {}, and {} has {}; save a row for each image, in the order that "
          "`nnfuzz convert` gives, or name each image in an array called files",
          path_, counted(count_, "image"), data, with_commas(rows));
    }
    if (std::ranges::max(entries) < 0)
      throw InputError("{}: is about none of the images of {}; give the data that it was made from",
                       path_, data);
    return entries;
  }

 private:
  static ElementType type_of(const OutputArray& one) {
    return one.whole && one.dims.size() <= 2 ? ElementType::kInt64 : ElementType::kFloat32;
  }

  std::vector<int32_t> entries_by_row(size_t rows) const {
    std::map<int32_t, int32_t> sorted;
    for (int32_t entry = 0; const int32_t row : rows_) {
      if (!sorted.emplace(row, entry++).second)
        throw InputError("{}: has {} twice in its array `row`; give each image one row", path_,
                         row);
    }
    // They may count from 1, or be the rows of the larger data that these were taken from.
    const bool only_order = count_ == rows;
    std::vector<int32_t> entries(rows, -1);
    for (size_t rank = 0; const auto [row, entry] : sorted) {
      if (const size_t own = only_order ? rank++ : row; own < rows) entries[own] = entry;
    }
    return entries;
  }

  void add(const std::string& name, const StoredArray& array) {
    if (array.dims.empty() || array.count() == 0) return;
    if (array.type.text()) {
      if (std::vector<std::string> texts = texts_of(array); names_images(name, texts))
        files_ = std::move(texts);
      return;
    }
    if (array.type.size == 1 && array.dims.size() > 2 && (name == "x" || name == "images"))
      throw InputError(
          "{}: holds images, so it is taken for data; save a model's outputs in a file of their "
          "own",
          path_);
    if (count_ != 0 && array.dims[0] != count_) {
      throw InputError(
          "{}: has {} rows, and the arrays before it have {}; give each array a row for each image",
          array.name, array.dims[0], count_);
    }
    count_ = array.dims[0];
    if (name == "row" || name == "rows" || name == "index") {
      rows_ = read_label_array(array, count_).values;
    } else {
      outputs_.push_back(read_output(name, array));
    }
  }

  std::string path_;
  size_t count_ = 0;
  std::vector<OutputArray> outputs_;
  // Which image each entry is for, if the file says.
  std::vector<std::string> files_;
  std::vector<int32_t> rows_;
};

}  // namespace

std::shared_ptr<const PredictionFile> read_output_arrays(const std::string& path) {
  return std::make_shared<OutputArrays>(path);
}

}  // namespace nnfuzz
