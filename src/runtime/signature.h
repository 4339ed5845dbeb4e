// How a model takes images and gives scores, read from its graph.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "image/image.h"
#include "record/model_spec.h"
#include "runtime/heads/head.h"

namespace nnfuzz {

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

  Dims dims(size_t batch) const;
  // "NCHW", "NHWC", "NHW" or "flat".
  std::string layout() const;
};

// Throws InputError unless the graph takes exactly one image tensor of a size that is known.
// `scale` is what a runtime said of an integer input.
ImageInput find_image_input(const Graph& graph, const ModelSpec& spec, InputScale scale = {});

// DETR also takes a mask of the pixels that are no padding. Here that is all of them.
Graph without_pixel_mask(const Graph& graph);

enum class ScoreKind {
  kLogits,
  kProbabilities,
  kLogProbabilities,
};

struct ScoreOutput {
  std::string tensor;
  // The input of a final Softmax, LogSoftmax or Sigmoid; empty if there is none.
  std::string logits;
  ScoreKind kind = ScoreKind::kLogits;
  // From a map output's keys or the model's description; often empty.
  std::vector<std::string> class_names;
  std::string names_from;
  bool reversed = false;     // the model's own label output shows its two scores to be swapped
  bool independent = false;  // each score is a sigmoid of its own
  int width = 0;             // scores an image
  ElementType type = ElementType::kFloat32;
  ElementType logit_type = ElementType::kFloat32;

  // Two for a model with a single score.
  int classes() const { return width == 1 ? 2 : width; }
};

// Chooses among several outputs, or throws InputError that lists them.
ScoreOutput find_score_output(const Graph& graph, const ModelSpec& spec);

struct Signature {
  ImageInput input;
  ScoreOutput output;        // with a head, only its first tensor and the class names
  std::optional<Head> head;  // unless it is a classifier
  size_t forced_batch = 0;   // the only batch size that can be run, or zero
  // Whether an image's result depends on the rest of its batch; it is then run alone.
  bool batch_dependent = false;
};

struct Trial;
// Fills in what the graph does not declare; `task` is as --task names it, or empty. Throws
// InputError unless it has a head, or gives one score a class.
void complete_signature(Signature& signature, const Graph& graph, const Trial& trial,
                        std::string_view task);

}  // namespace nnfuzz
