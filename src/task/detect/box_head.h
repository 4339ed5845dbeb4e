// A head that reads boxes by a layout, and perhaps a figure for each.
#pragma once

#include "image/figure.h"
#include "task/detect/head_table.h"

namespace nnfuzz {

std::unique_ptr<Head> make_box_head(const HeadRow& row, const Candidate& candidate);

// Reads the mask or the key points that go with each row of a detector's table.
struct FigureReader {
  // For a row and its box. Both that and the result are in the pixels of the model's input.
  using ReadRow = std::function<Figure(size_t row, const Box& box)>;

  std::function<ReadRow(std::span<const Values> values)> for_image;
  std::string gives;   // "masks"
  std::string tensor;  // the further output that it reads, if any
  std::vector<std::pair<FieldRole, HeadField>> fields;
  int points = 0;
};

// What a detector's head leaves over.
struct Leftovers {
  const BoxLayout& layout;
  HeadField columns;                        // after those that it reads; false if there are none
  std::vector<const NamedTensor*> outputs;  // that it does not read
  size_t rows = 0;                          // for the made-up image
  std::vector<float> table;                 // the first tensor, for that image

  // The field of a FigureReader's own tensor, with so many columns.
  HeadField field_of_tensor(int count) const {
    return {static_cast<int>(layout.tensors.size()), 0, count, count};
  }
};

// The detector's head in clues.base, with the reader that `find` gives. Null if it gives none.
std::unique_ptr<Head> head_with_figures(const HeadClues& clues,
                                        std::optional<FigureReader> (*find)(const Leftovers&,
                                                                            const HeadClues&));

}  // namespace nnfuzz
