// Looks at a generator as training goes: writes sample grids, and says when it has gone wrong.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/pool.h"
#include "data/dataset.h"
#include "model/model.h"

namespace nnfuzz {

struct Inspection {
  size_t images = 0;
  double error_rate = 0;
  double referee_agreement = 0;
  double kept_error_rate = 0;  // errors whose requested class the referee gives
  double real_agreement = 0;   // the referee's accuracy on training images
  size_t real_images = 0;
  double spacing = 0;       // between nearest generated images of a class
  double real_spacing = 0;  // between nearest training images
  double distance_to_real = 0;
  std::string sheet;  // a PNG

  // What a user must be told; empty for a sound generator.
  std::vector<std::string> warnings() const;
  std::string text() const;
  Json json() const;
};

// Draws about `count` images with the generator file, on ONNX Runtime.
Inspection inspect_generator(const std::filesystem::path& generator, const Model& model,
                             const Model& referee, const Dataset& training, size_t count,
                             WorkerPool& pool);

}  // namespace nnfuzz
