// Finds the key points that go with a detector's boxes: the last columns of its table, as YOLO has
// them, or a tensor of their own, as Keypoint R-CNN has.
#pragma once

#include "task/detect/box_head.h"

namespace nnfuzz {

std::optional<FigureReader> find_points(const Leftovers& left, const HeadClues& clues);

}  // namespace nnfuzz
