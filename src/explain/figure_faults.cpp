// The usual faults in masks and key points; see searches.h.
#include <fmt/ranges.h>

#include "explain/searches.h"
#include "image/figure.h"

namespace nnfuzz {
namespace {

constexpr const char* kYFirst = "its key points are given with y before x";
constexpr const char* kGiveXFirst = "give x first";
constexpr const char* kSidesSwapped = "its left and right key points are swapped";
constexpr const char* kSwapSides =
    "swap each left point with its right one, and check the flip_idx that it was trained with";

// `change(own, all, point)` edits the numbers of one point, given those of all before any edit.
Decoding of_points(int points, std::string fault, std::string mend, const auto& change) {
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
      of_points(points, kYFirst, kGiveXFirst,
                [](Numbers own, Values /*all*/, int /*point*/) { std::swap(own[0], own[1]); }),
      of_points(points, "its key points are shares of the image, and the reference's are pixels",
                "multiply its key points by the input's size", scaled(1 / width, 1 / height)),
      of_points(points, "its key points are pixels, and the reference's are shares of the image",
                "divide its key points by the input's size", scaled(width, height))};
  if (const std::vector<int> twins = mirrored_points(points); !twins.empty()) {
    all.push_back(of_points(
        points, kSidesSwapped, kSwapSides, [twins](Numbers own, Values before, int point) {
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

bool has_only_zeros(const Planting& now, const HeadField& planes) {
  return std::ranges::all_of(now.theirs(0).values.at(planes.tensor),
                             [](float value) { return value == 0; });
}

Decoding scaled_planes(const char* fault, const char* mend, float factor) {
  return {fault, mend, [factor](FieldRole role, std::span<float> plane) {
            for (float& value : plane) value *= role == FieldRole::kMaskPlane ? factor : 1;
          }};
}

std::vector<Decoding> faults_of_masks(const Planting& now, const HeadField& planes) {
  constexpr int kMostCells = 4;
  if (has_only_zeros(now, planes)) {
    return {scaled_planes(
        "its mask prototypes are all zero, so it gives no masks",
        "check the export of its prototypes, and their scale if they are quantized", 0)};
  }
  std::vector all{
      scaled_planes("its mask prototypes have the other sign, so its masks are inside out",
                    "negate its prototypes", -1)};
  const Shape input = now.study().reference().shape();
  const int cell = std::lround(std::sqrt(1.0 * input.height * input.width / planes.count));
  if (planes.count == 1 || planes.count != (input.height / cell) * (input.width / cell)) return all;
  for (int cells = -kMostCells; cells <= kMostCells; ++cells) {
    for (const auto [right, down] : {std::pair(cells, 0), {0, cells}, {cells, cells}}) {
      if (cells != 0) all.push_back(shifted_masks(input.width / cell, cell, right, down));
    }
  }
  return all;
}

// The same for a copy whose raw outputs are unlike the reference's. `change` edits one object's
// points, which it is given in the photo's own pixels.
Decoding of_final_points(const View& view, Decoding words,
                         std::function<void(std::vector<KeyPoint>&)> change) {
  words.edit = nullptr;
  words.edit_boxes = [view, change = std::move(change)](std::vector<Object>& boxes, Shape photo) {
    const auto [height, width, top, left] = place(photo, view.shape, view.framing);
    const Lattice pixels{static_cast<float>(left), static_cast<float>(top),
                         static_cast<float>(width) / static_cast<float>(photo.width),
                         static_cast<float>(height) / static_cast<float>(photo.height)};
    const Lattice back{-pixels.left / pixels.across, -pixels.top / pixels.down, 1 / pixels.across,
                       1 / pixels.down};
    for (Object& one : boxes) {
      if (!one.figure) continue;
      Figure own = one.figure->carried(back);
      change(own.points);
      one.figure = std::make_shared<const Figure>(own.carried(pixels));
    }
  };
  return words;
}

std::vector<Decoding> faults_of_final_points(int points, const View& view) {
  std::vector all{of_final_points(view, {kYFirst, kGiveXFirst}, [](std::vector<KeyPoint>& own) {
    for (KeyPoint& point : own) std::swap(point.at.x, point.at.y);
  })};
  if (const std::vector<int> twins = mirrored_points(points); !twins.empty()) {
    all.push_back(
        of_final_points(view, {kSidesSwapped, kSwapSides}, [twins](std::vector<KeyPoint>& own) {
          const std::vector<KeyPoint> before = own;
          for (size_t i = 0; own.size() == twins.size() && i < own.size(); ++i)
            own[i] = before[twins[i]];
        }));
  }
  return all;
}

}  // namespace

std::vector<Decoding> faults_of_figures(const Planting& now) {
  const Model& reference = now.study().reference();
  const Head& head = reference.head();
  const bool has_values = !now.theirs(0).values.empty();
  if (head.points > 0) {
    return has_values ? faults_of_points(head.points, reference.shape())
                      : faults_of_final_points(head.points, reference.view());
  }
  const auto planes = std::ranges::find(head.fields, FieldRole::kMaskPlane,
                                        [](const auto& one) { return one.first; });
  return has_values && planes != head.fields.end() ? faults_of_masks(now, planes->second)
                                                   : std::vector<Decoding>();
}

}  // namespace nnfuzz
