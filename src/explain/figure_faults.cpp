// The usual faults in masks and key points; see searches.h.
#include <fmt/ranges.h>

#include "explain/searches.h"
#include "image/figure.h"

namespace nnfuzz {
namespace {

// `change(own, all, point)` edits the numbers of one point, given those of all before any edit.
Decoding of_points(int points, std::string fault, std::string mend, auto change) {
  return {std::move(fault), std::move(mend), [=](FieldRole role, std::span<float> row) {
            if (role != FieldRole::kPoints) return;
            const std::vector<float> before(row.begin(), row.end());
            const size_t numbers = row.size() / points;
            for (int point = 0; point < points; ++point)
              change(row.subspan(point * numbers, numbers), Values(before), point);
          }};
}

std::vector<Decoding> faults_of_points(int points, Shape input) {
  using Numbers = std::span<float>;
  const auto scaled = [](float across, float down) {
    return [=](Numbers own, Values /*all*/, int /*point*/) {
      own[0] *= across;
      own[1] *= down;
    };
  };
  const auto width = static_cast<float>(input.width);
  const auto height = static_cast<float>(input.height);
  std::vector all{
      of_points(points, "its key points are given with y before x", "give x first",
                [](Numbers own, Values /*all*/, int /*point*/) { std::swap(own[0], own[1]); }),
      of_points(points, "its key points are shares of the image, and the reference's are pixels",
                "multiply its key points by the input's size", scaled(1 / width, 1 / height)),
      of_points(points, "its key points are pixels, and the reference's are shares of the image",
                "divide its key points by the input's size", scaled(width, height))};
  if (const std::vector<int> twins = mirrored_points(points); !twins.empty()) {
    all.push_back(of_points(
        points, "its left and right key points are swapped",
        "swap each left point with its right one, and check the flip_idx that it was trained with",
        [twins](Numbers own, Values before, int point) {
          std::ranges::copy(before.subspan(twins[point] * own.size(), own.size()), own.begin());
        }));
  }
  return all;
}

// Moves each plane of the last tensor by so many cells, and fills in with zeros.
Decoding shifted_masks(int width, int cell, int right, int down) {
  const auto edit = [=](FieldRole role, std::span<float> plane) {
    if (role != FieldRole::kMaskPlane) return;
    const std::vector<float> before(plane.begin(), plane.end());
    const auto height = static_cast<int>(plane.size()) / width;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const bool inside = x >= right && x < width + right && y >= down && y < height + down;
        plane[y * width + x] = inside ? before[(y - down) * width + x - right] : 0;
      }
    }
  };
  std::vector<std::string> ways;
  if (right != 0)
    ways.push_back(
        fmt::format("{} pixels to the {}", cell * std::abs(right), right > 0 ? "right" : "left"));
  if (down != 0)
    ways.push_back(fmt::format("{} pixels {}", cell * std::abs(down), down > 0 ? "down" : "up"));
  return {fmt::format("its masks are moved {}", fmt::join(ways, " and ")),
          "check the padding and the resizing in the layers that make its prototypes", edit};
}

std::vector<Decoding> faults_of_masks(const HeadField& planes, Shape input) {
  constexpr int kMostCells = 4;
  std::vector<Decoding> all{
      {"its mask prototypes are all zero, so it gives no masks",
       "check the export of its prototypes, and their scale if they are quantized",
       [](FieldRole role, std::span<float> plane) {
         if (role == FieldRole::kMaskPlane) std::ranges::fill(plane, 0);
       }}};
  const int cell = std::lround(std::sqrt(1.0 * input.height * input.width / planes.count));
  if (planes.count == 1 || planes.count != (input.height / cell) * (input.width / cell)) return all;
  for (int cells = -kMostCells; cells <= kMostCells; ++cells) {
    for (const auto [right, down] : {std::pair(cells, 0), {0, cells}, {cells, cells}}) {
      if (cells != 0) all.push_back(shifted_masks(input.width / cell, cell, right, down));
    }
  }
  return all;
}

}  // namespace

std::vector<Decoding> faults_of_figures(const Model& reference) {
  const Head& head = reference.head();
  if (head.points > 0) return faults_of_points(head.points, reference.shape());
  const auto planes = std::ranges::find(head.fields, FieldRole::kMaskPlane,
                                        [](const auto& one) { return one.first; });
  return planes != head.fields.end() ? faults_of_masks(planes->second, reference.shape())
                                     : std::vector<Decoding>();
}

}  // namespace nnfuzz
