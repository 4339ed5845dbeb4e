#include "campaign/sweep_schedule.h"

#include <numeric>

#include "transform/conditions.h"

namespace nnfuzz {

SweepSchedule::SweepSchedule(const SweepSettings& settings, uint64_t images) : images_(images) {
  const auto& severities = settings.severities;
  // Neighbours differ in both condition and severity.
  for (size_t turn = 0; turn < severities.size(); ++turn) {
    for (size_t i = 0; i < settings.conditions.size(); ++i) {
      cells_.push_back(
          {find_condition(settings.conditions[i]), severities[(turn + i) % severities.size()]});
    }
  }
  groups_ = std::max<size_t>((cells_.size() + kCellsPerVisit - 1) / kCellsPerVisit, 1);
}

std::vector<Cell> SweepSchedule::cells(uint64_t visit) const {
  // The groups simply take turns, and skip one whenever that would give an image the same again.
  const uint64_t period = groups_ / std::gcd(images_, groups_);
  const uint64_t first = (visit + visit / images_ / period) % groups_ * kCellsPerVisit;
  std::vector<Cell> cells(is_first(visit) ? 1 : 0);
  for (size_t i = first; i < std::min(first + kCellsPerVisit, cells_.size()); ++i)
    cells.push_back(cells_[i]);
  return cells;
}

}  // namespace nnfuzz
