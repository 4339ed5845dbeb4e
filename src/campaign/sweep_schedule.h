// The order of a sweep, such that any first part of it is a fair sample.
//
// A cell is one condition at one severity. The sweep goes through the images again and again, and
// each visit takes three more of an image's cells; its first visit also takes the clean image. So a
// small budget sees many images, which is what narrows an interval, and no cell is more than one
// image ahead of another.
#pragma once

#include <vector>

#include "record/settings.h"

namespace nnfuzz {

constexpr size_t kCellsPerVisit = 3;

struct Cell {
  const Transform* condition = nullptr;  // null for the clean image
  int severity = 0;
};

class SweepSchedule {
 public:
  SweepSchedule(const SweepSettings& settings, uint64_t images);

  uint64_t visits() const { return images_ * groups_; }
  uint64_t inputs() const { return images_ * (cells_.size() + 1); }
  bool is_first(uint64_t visit) const { return visit < images_; }
  uint64_t image(uint64_t visit) const { return visit % images_; }
  std::vector<Cell> cells(uint64_t visit) const;

 private:
  std::vector<Cell> cells_;
  uint64_t images_;
  uint64_t groups_;
};

}  // namespace nnfuzz
