// Where a detector's outputs hold its boxes and scores, and what the numbers mean.
#pragma once

#include "task/head.h"

namespace nnfuzz {

// The point of a feature map that a row's numbers are relative to, and the size that they scale.
struct Anchor {
  float x = 0, y = 0, width = 1, height = 1;
};

// The rows of one level of a feature pyramid, or all of a head's rows.
struct BoxRows {
  HeadField box;
  HeadField scores;  // one, or one for each class
  HeadField objectness;
  HeadField label;
  HeadField image;  // its number in the batch; a negative one ends the list
  HeadField count;  // a single value: how many rows are in use
  std::vector<Anchor> anchors;
};

struct BoxLayout {
  enum Places {
    kCorners,    // x1, y1, x2, y2
    kYFirst,     // y1, x1, y2, x2
    kCentres,    // x, y, width, height
    kSizes,      // x1, y1, width, height
    kCells,      // the centre's offset from the anchor, and the logarithms of the size
    kDistances,  // from the anchor to each side; perhaps as logits of 0, 1, 2... strides
    kOffsets,    // the centre's offset from the anchor, and the size, in pixels
    kPriors,     // as kCells, over SSD's variances of 0.1 and 0.2
  };
  enum Activation { kScores, kSigmoid, kSoftmax, kRooted };

  std::vector<std::string> tensors;
  std::vector<BoxRows> levels;
  Places places = kCorners;
  bool shares = false;  // of the image, and not pixels
  Activation activation = kScores;
  int classes = 0;
  int first_class = 0;  // 1 if the first score is the background's
  bool sparse = false;  // as Head::sparse_classes
  int shift = 0;        // added to the class numbers that it gives
};

// Adds each candidate that scores at least `least`, in the pixels of the model's input. A wrong
// layout gives boxes that are inside out, and these are added too. Without `minor`, each box has
// only its best class. `from_rows`, if given, gets the row of each.
void read_boxes(const BoxLayout& layout, std::span<const Values> values, Shape input, float least,
                bool minor, std::vector<Object>& found, std::vector<size_t>* from_rows = nullptr);

// How many rows these values have.
size_t count_rows(const BoxRows& rows, std::span<const Values> values);

}  // namespace nnfuzz
