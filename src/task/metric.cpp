#include "task/metric.h"

namespace nnfuzz {

void keep_distinct_pairs(std::vector<ClassUnderCondition>& pairs, size_t most) {
  std::set<std::pair<int32_t, int>> seen;
  std::erase_if(pairs, [&](const ClassUnderCondition& one) {
    return seen.size() == most || !seen.emplace(one.label, one.slice.condition).second;
  });
}

void Metric::update(const Measured& input) {
  std::vector<Input>& cell = cells_[input.cell];
  cell.insert(cell.end(), input.weight, {input.image.row, count_++});
  clean_only_ = input.cells == 0;
  if (input.once && input.cell.clean) {
    const uint32_t row = input.image.row;
    const auto [first, added] = first_rows_.try_emplace(input.image.checksum, row);
    if (!added) copies_.insert(std::max(row, first->second));
    first->second = std::min(row, first->second);
  }
  keep(input);
}

std::set<Slice> Metric::slices() const {
  std::set<Slice> all;
  for (const auto& [cell, inputs] : cells_) {
    if (!cell.clean) all.insert({cell, {cell.condition}});
  }
  return all;
}

std::vector<Metric::Input> Metric::select(Slice slice) const {
  if (clean_only_) slice = kCleanImages;
  std::vector<Input> chosen;
  for (const auto& [cell, inputs] : cells_) {
    const bool within = (slice.condition == Slice::kAny || slice.condition == cell.condition) &&
                        (slice.severity == 0 || slice.severity == cell.severity);
    if (slice.clean ? cell.clean : within && !cell.clean)
      chosen.insert(chosen.end(), inputs.begin(), inputs.end());
  }
  if (!copies_.empty())
    std::erase_if(chosen, [&](const Input& input) { return copies_.contains(input.image); });
  std::ranges::stable_sort(chosen, {}, &Input::image);
  if (!slice.clean || slice == kCleanImages) return chosen;
  std::vector<Input> shared;
  std::ranges::set_intersection(chosen, select({slice.condition, slice.severity}),
                                std::back_inserter(shared), {}, &Input::image, &Input::image);
  return shared;
}

}  // namespace nnfuzz
