// How a model takes its images, and which of its tensors are read.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "graph/graph.h"
#include "image/image.h"
#include "record/model_spec.h"

namespace nnfuzz {

// The model takes images of any size, and nothing says which to test.
class OpenSize : public InputError {
 public:
  using InputError::InputError;
};

// ONNX metadata of models that nnfuzz trained: a --preprocess SPEC, and a JSON list of names.
inline constexpr const char* kPreprocessKey = "nnfuzz.preprocess";
inline constexpr const char* kClassesKey = "nnfuzz.classes";

struct ImageInput {
  std::string name;
  ElementType type = ElementType::kFloat32;
  InputScale scale;
  Shape shape;
  bool planar = true;   // values run channel by channel (CHW), not pixel by pixel (HWC)
  Dims image_dims;      // the input's dimensions after the batch: {3, 32, 32}, {784}, ...
  int fixed_batch = 0;  // zero if any batch size is declared
  bool flat = false;    // one axis holds all of an image
  bool batched = true;  // false for an input with no batch axis
  bool by_row = false;  // it is of a file of predictions, and takes a RowQuery in place of pixels

  Dims dims(size_t batch) const;
  // "NCHW", "NHWC", "NHW" or "flat".
  std::string layout() const;
};

// Throws InputError unless the graph takes one image tensor of a size that is known, and no other
// input but those of extra_inputs.h.
// `scale` is what a runtime said of an integer input.
ImageInput find_image_input(const Graph& graph, const ModelSpec& spec, InputScale scale = {});

struct Signature {
  ImageInput input;
  // One whose type is an integer is dequantized; one of unknown type is read as it is.
  std::vector<Port> outputs;
  Port logits;              // the input of a final activation, to tap; unnamed if there is none
  size_t forced_batch = 0;  // the only batch size that can be run, or zero
  // Whether an image's result depends on the rest of its batch; it is then run alone.
  bool batch_dependent = false;
};

}  // namespace nnfuzz
