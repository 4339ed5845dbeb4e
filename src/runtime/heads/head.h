// How the outputs of a detector, a segmenter or a multi-label model are laid out, and their
// reading.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>
#include "graph/graph.h"
#include "image/annotation.h"
#include "record/model_spec.h"

namespace nnfuzz {

// The values of --decode.
inline constexpr const char* kDecoders[] = {"yolov5", "yolov8",      "end2end", "yolox",
                                            "ssd",    "torchvision", "detr",    "rtdetr"};
// What stands for the number of classes where only the answers could show it.
constexpr int kOpenClasses = 1000;

struct Head {
  enum Layout {
    kRows,     // for each anchor: a centre, a size, perhaps an objectness, and a score a class
    kGrid,     // the same, with the box still relative to its cell
    kBoxed,    // for each detection: corners, a score and a class
    kApart,    // corners in one tensor, and a score a class in another; class 0 is the background
    kListed,   // corners, labels and scores in three
    kQueries,  // centres and sizes in one tensor, and logits in another
    kMask,
    kLabels,
  };

  TaskKind task = TaskKind::kDetect;
  std::string decode;  // as --decode names it
  Layout layout = kRows;
  std::vector<std::string> tensors;  // any boxes first
  int classes = 0;
  bool open = false;  // the outputs do not show how many classes there are

  int columns = 0;      // values for each anchor, query or pixel
  bool planar = false;  // they run column by column
  bool objectness = false;
  bool normalised = false;  // places are shares of the image
  bool y_first = false;
  bool sigmoid = false;  // scores are logits of their own
  bool softmax = false;
  bool batched = true;
  std::vector<int> strides;
  int height = 0;  // of a mask
  int width = 0;

  // How models with this head are mostly fed; empty if there is no custom.
  std::string usual_preprocess() const;
};

// What a model gave for one made-up image, and what else is known of it.
struct HeadClues {
  struct Output {
    std::string name;
    Tensor tensor;
  };

  const Graph& graph;
  const ModelSpec& spec;
  Shape input;
  std::vector<Output> outputs;
  int named_classes = 0;  // by its description
};

// Whether any output, as declared, is more than one score a class.
bool may_have_head(const Graph& graph);
// Empty for a classifier. Throws InputError where the outputs do not settle it, or do not fit
// --task or --decode.
std::optional<Head> find_head(const HeadClues& clues);
// Of a detector; empty if no output holds boxes.
std::optional<Head> find_box_head(const HeadClues& clues);
[[noreturn]] void refuse_outputs(const HeadClues& clues, std::string_view fix);

// From one image's part of each of the head's tensors. The model takes `input`, and the answer is
// in the pixels of `image`.
void decode_answer(const Head& head, std::span<const std::span<const float>> tensors, Shape input,
                   Shape image, float threshold, Annotation& answer);

}  // namespace nnfuzz
