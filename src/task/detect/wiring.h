// Fits a head's pattern of columns to a model's outputs, by their shapes, types and names.
//
// A pattern has a word for each tensor, and a letter for each column:
//   b  one of a box's four numbers         B  all four, each as 8 bins; D, as 16
//   s  the score                           S  a score for each class
//   c  the class                           o  an objectness
//   i  the image's number                  n  how many rows are in use, as a tensor of its own
//   .  something else                      +  any more columns, such as key points
#pragma once

#include "task/detect/box_layout.h"

namespace nnfuzz {

struct Wiring {
  BoxLayout layout;           // its tensors and levels alone
  std::vector<int64_t> rows;  // of each level, for the made-up image
  std::vector<int> outputs;   // each tensor's place among the model's
  bool maps = false;          // they are feature maps, and not tables
};

// Every way in which the pattern fits. A model may give its tensors once for each level of a
// feature pyramid.
std::vector<Wiring> find_wirings(std::string_view pattern, const HeadClues& clues);

}  // namespace nnfuzz
