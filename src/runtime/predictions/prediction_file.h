// The formats in which predictions come. Private to this folder.
#pragma once

#include "runtime/predictions/predictions.h"

namespace nnfuzz {

// It has an entry for each image that it is about. All methods throw InputError.
class PredictionFile {
 public:
  virtual ~PredictionFile() = default;

  // Its outputs, for one image, and any metadata.
  virtual Outline outline() const = 0;
  // Of a square input, where the outputs show it or do not depend on it; else zero.
  virtual int side() const = 0;
  // `entry` is negative for an image that the file has nothing for.
  virtual Tensor output(const std::string& name, int32_t entry, const RowQuery& query) const = 0;
  virtual std::vector<int32_t> entries_for(const DataReader& reader, const std::string& data,
                                           Console& console) const = 0;
};

// An .npz with an array for each output, and a row for each image.
std::shared_ptr<const PredictionFile> read_output_arrays(const std::string& path);
// COCO's results JSON: a list of boxes.
std::shared_ptr<const PredictionFile> read_coco_results(const std::string& path);

}  // namespace nnfuzz
