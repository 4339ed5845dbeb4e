// The ways in which detectors lay out their boxes and scores.
#pragma once

#include <memory>

#include "task/head.h"

namespace nnfuzz {

// The values of --decode.
inline constexpr const char* kBoxDecoders[] = {"yolov5", "yolov8",      "end2end", "yolox",
                                               "ssd",    "torchvision", "detr",    "rtdetr"};

struct BoxLayout {
  enum Kind {
    kRows,     // for each anchor: a centre, a size, perhaps an objectness, and a score a class
    kGrid,     // the same, with the box still relative to its cell
    kBoxed,    // for each detection: corners, a score and a class
    kApart,    // corners in one tensor, and a score a class in another; class 0 is the background
    kListed,   // corners, labels and scores in three, and perhaps their number in a fourth
    kQueries,  // centres and sizes in one tensor, and logits in another
  };

  std::string decode;
  Kind kind = kRows;
  std::vector<std::string> tensors;  // any boxes first
  int classes = 0;
  bool open = false;  // the outputs do not show how many classes there are

  int columns = 0;      // values for each anchor or query
  bool planar = false;  // they run column by column
  bool objectness = false;
  bool normalised = false;  // places are shares of the image
  bool y_first = false;
  bool sigmoid = false;  // scores are logits of their own
  bool softmax = false;
  bool batched = true;
  std::vector<int> strides;
};

// Empty if no output holds boxes. Throws InputError where the outputs do not settle it, or do not
// fit --decode.
std::optional<BoxLayout> find_box_layout(const HeadClues& clues);

// As TaskInfo::find_head.
std::unique_ptr<Head> find_box_head(const HeadClues& clues);

}  // namespace nnfuzz
