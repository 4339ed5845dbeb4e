// Finds the masks that go with a detector's boxes: prototypes with a coefficient for each, as YOLO
// has them, or a map for each detection, as Mask R-CNN has.
#pragma once

#include "task/detect/box_head.h"

namespace nnfuzz {

std::optional<FigureReader> find_masks(const Leftovers& left, const HeadClues& clues);

}  // namespace nnfuzz
