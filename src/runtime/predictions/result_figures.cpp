#include "runtime/predictions/result_figures.h"

#include "data/boxes/json_set.h"

namespace nnfuzz {

std::shared_ptr<const Figure> figure_of_result(const nlohmann::json& entry,
                                               const std::string& file) {
  Figure figure;
  if (const PlainJson& segmentation = member(entry, "segmentation"); !segmentation.is_null()) {
    std::vector<CellRun> runs;
    for (const Region& part : segments_of(segmentation, file)) {
      each_painted_run(part, INT16_MAX, INT16_MAX, {INT16_MAX, INT16_MAX},
                       [&](int y, int first, int end) { runs.emplace_back(y, first, end); });
    }
    figure.silhouette = Silhouette::joined({}, std::move(runs));
  }
  const std::vector<float> numbers = key_point_numbers(member(entry, "keypoints"));
  if (numbers.size() % 3 != 0) {
    throw InputError(
        "{}: has an entry with {} numbers for its key points; give x, y and a score for each", file,
        numbers.size());
  }
  for (size_t i = 0; i + 2 < numbers.size(); i += 3)
    figure.points.push_back({{numbers[i], numbers[i + 1]}, std::min(numbers[i + 2], 1.0F)});
  if (!figure.silhouette && figure.points.empty()) return nullptr;
  return std::make_shared<const Figure>(std::move(figure));
}

Box box_around(const Figure& figure) {
  if (figure.silhouette) return figure.silhouette->bounds();
  Region points;
  for (const KeyPoint& point : figure.points) points.outline.push_back(point.at);
  return points.bounds();
}

void write_box_mask(const Object& object, std::span<float> cells) {
  if (!object.figure || !(object.box.area() > 0)) return;
  const Lattice lattice = Lattice::over(object.box, kResultMaskSide, kResultMaskSide);
  for (const auto [y, first, end] : object.figure->drawn(lattice, object.box).runs) {
    if (y >= kResultMaskSide || end > kResultMaskSide) continue;
    std::ranges::fill(cells.subspan(y * kResultMaskSide + first, end - first), 1);
  }
}

void write_key_points(const Object& object, const Lattice& to_input, std::span<float> numbers) {
  if (!object.figure) return;
  for (const KeyPoint& point : object.figure->points) {
    const auto [x, y] = to_input.carry(point.at);
    std::ranges::copy(std::array{x, y, point.seen}, numbers.begin());
    numbers = numbers.subspan(3);
  }
}

}  // namespace nnfuzz
