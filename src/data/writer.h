// Writes images as DATA that nnfuzz, NumPy and image viewers read again.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "image/annotation.h"
#include "image/image.h"

namespace nnfuzz {

// Images made on demand, so that an export needs no memory for all of them.
struct ImageStream {
  Shape shape;
  size_t count = 0;
  std::function<void(size_t index, Pixels image)> fill;
  std::function<Shape(size_t index)> own_shape;  // only for a folder, where each may have its own

  Shape shape_of(size_t index) const { return own_shape ? own_shape(index) : shape; }
};

// `width` numbers for each image.
struct FloatRows {
  size_t width = 0;
  std::vector<float> values;
};

// Saved as uint8 NHWC, int64, float32, or NumPy's fixed-width Unicode.
using Column = std::variant<ImageStream, std::vector<int64_t>, std::vector<float>,
                            std::vector<std::string>, FloatRows>;

struct NamedColumn {
  std::string name;
  Column values;
};

// Replaces the file atomically.
void write_npz(const std::filesystem::path& path, const std::vector<NamedColumn>& columns);

// What is in each of a stream of images.
struct LabelStream {
  Parts parts;
  std::vector<std::string> class_names;
  std::function<Annotation(size_t index)> truth;  // not called for a class label alone
};

// Writes image i as FOLDER/<labels[i]>/<stems[i]>.png, or without class labels as
// FOLDER/images/<stems[i]>.png; the files of the other parts (see annotation_files.h); and
// FOLDER/index.csv with each file, its label and the extra columns, which hold no images. A folder
// that is not empty needs `force`, which removes only the files that an earlier call wrote.
void write_folder(const std::filesystem::path& folder, const ImageStream& images,
                  const LabelStream& annotations, const std::vector<int64_t>& labels,
                  const std::vector<std::string>& stems, const std::vector<NamedColumn>& extra,
                  bool force);

}  // namespace nnfuzz
