#include "image/figure.h"

namespace nnfuzz {

Silhouette Figure::drawn(const Lattice& lattice, const Box& within) const {
  return silhouette ? silhouette->redrawn(lattice, within)
         : field    ? field->drawn(lattice, within)
                    : Silhouette{lattice};
}

size_t Figure::labelled_points() const {
  return std::ranges::count_if(points, [](const KeyPoint& point) { return point.seen > 0; });
}

Figure Figure::carried(const Lattice& map) const {
  Figure moved = *this;
  if (moved.silhouette) moved.silhouette->lattice = map.carry(moved.silhouette->lattice);
  if (moved.field) moved.field->lattice = map.carry(moved.field->lattice);
  for (KeyPoint& point : moved.points) point.at = map.carry(point.at);
  moved.area *= map.across * map.down;
  moved.stretch *= map.across / map.down;
  return moved;
}

Object with_mask_drawn(Object object, const Box& frame) {
  if (object.figure && object.figure->has_mask()) {
    object.figure = std::make_shared<const Figure>(
        Figure{.silhouette = object.figure->drawn({}, object.box.within(frame))});
  }
  return object;
}

std::span<const std::array<uint8_t, 2>> limbs_of(size_t points) {
  static constexpr std::array<uint8_t, 2> kBody[] = {
      {0, 1},  {0, 2},  {1, 3},  {2, 4},   {5, 6},   {5, 7},   {7, 9},   {6, 8},
      {8, 10}, {5, 11}, {6, 12}, {11, 12}, {11, 13}, {13, 15}, {12, 14}, {14, 16}};
  // The wrist, and then four points for each finger.
  static constexpr auto kHand = [] {
    std::array<std::array<uint8_t, 2>, 20> bones{};
    for (size_t i = 0; i < bones.size(); ++i)
      bones[i] = {static_cast<uint8_t>(i % 4 == 0 ? 0 : i), static_cast<uint8_t>(i + 1)};
    return bones;
  }();
  if (points == kCocoPoints) return kBody;
  return std::span(kHand).first(points == kHand.size() + 1 ? kHand.size() : 0);
}

// After the nose, COCO's points are in pairs of left and right.
std::string point_name(size_t point, size_t points) {
  constexpr std::array kPairs{"eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"};
  if (points != kCocoPoints) return std::to_string(point);
  if (point == 0) return "nose";
  return fmt::format("{}_{}", point % 2 == 1 ? "left" : "right", kPairs.at((point - 1) / 2));
}

std::vector<int> mirrored_points(size_t points) {
  std::vector<int> twins(points == kCocoPoints ? points : 0);
  for (int i = 1; i < std::ssize(twins); ++i) twins[i] = i % 2 == 1 ? i + 1 : i - 1;
  return twins;
}

}  // namespace nnfuzz
