#include "task/instances/mask_readers.h"

namespace nnfuzz {
namespace {

using Planes = MaskField::Planes;

struct PrototypeLayout {
  int height = 0;
  int width = 0;
  bool planar = true;  // otherwise each cell has its value of every prototype
};

std::optional<PrototypeLayout> prototypes_in(const Dims& dims, int count, const HeadClues& clues) {
  if (dims.size() != 4) return std::nullopt;
  if (dims[1] == count && clues.is_spanned_by(dims[2], dims[3]))
    return PrototypeLayout{static_cast<int>(dims[2]), static_cast<int>(dims[3])};
  if (dims[3] == count && clues.is_spanned_by(dims[1], dims[2]))
    return PrototypeLayout{static_cast<int>(dims[1]), static_cast<int>(dims[2]), false};
  return std::nullopt;
}

std::shared_ptr<const Planes> copied_planes(Values values, const PrototypeLayout& layout) {
  Planes planes{layout.height, layout.width, {values.begin(), values.end()}};
  const size_t cells = static_cast<size_t>(layout.height) * layout.width;
  const size_t count = values.size() / cells;
  for (size_t cell = 0; !layout.planar && cell < cells; ++cell) {
    for (size_t plane = 0; plane < count; ++plane)
      planes.values[plane * cells + cell] = values[cell * count + plane];
  }
  return std::make_shared<const Planes>(std::move(planes));
}

FigureReader prototype_reader(const Leftovers& left, const PrototypeLayout& layout, Shape input) {
  const HeadField weights = left.columns;
  const HeadField prototypes =
      left.field_of_tensor(layout.planar ? layout.height * layout.width : 1);
  const Lattice lattice = Lattice::over(Box::whole(input), layout.width, layout.height);
  const auto for_image = [=](std::span<const Values> values) {
    return [=, planes = copied_planes(values[prototypes.tensor], layout)](size_t row, const Box&) {
      MaskField field{planes, std::vector<float>(weights.count), 0, lattice};
      for (int i = 0; i < weights.count; ++i) field.weights[i] = weights.at(values, row, i);
      return Figure{.field = std::move(field)};
    };
  };
  return {.for_image = for_image,
          .fields = {{FieldRole::kMaskWeights, weights}, {FieldRole::kMaskPlane, prototypes}}};
}

// The part of a map over the whole image that a box needs, with a margin for enlarging it.
MaskField cut_to(const Box& box, Values map, int width, const Lattice& lattice) {
  const CellRange range(lattice, box);
  const int height = static_cast<int>(map.size()) / width;
  const int left = std::clamp(range.left - 2, 0, width - 1);
  const int top = std::clamp(range.top - 2, 0, height - 1);
  Planes part{std::clamp(range.bottom + 2, top + 1, height) - top,
              std::clamp(range.right + 2, left + 1, width) - left};
  for (size_t y = top; std::cmp_less(y, top + part.height); ++y) {
    const Values line = map.subspan(y * width + left, part.width);
    part.values.insert(part.values.end(), line.begin(), line.end());
  }
  return {.planes = std::make_shared<const Planes>(std::move(part)),
          .lattice = lattice.carry(Lattice{static_cast<float>(left), static_cast<float>(top)})};
}

// Logits go well below zero, and bytes well above 1. Resizing may take a probability a little past
// either end.
float level_of(Values maps) {
  constexpr float kOvershoot = 0.25F;
  if (std::ranges::any_of(maps, [](float value) { return value < -kOvershoot; })) return 0;
  return std::ranges::any_of(maps, [](float value) { return value > 128; }) ? 127.5F : 0.5F;
}

// Each map covers either the image, or its own box.
FigureReader map_reader(int tensor, int height, int width, std::optional<Lattice> over_image) {
  const auto for_image = [=](std::span<const Values> values) {
    const Values maps = values[tensor];
    const float level = level_of(maps);
    return [=](size_t row, const Box& box) {
      const size_t size = static_cast<size_t>(height) * width;
      if ((row + 1) * size > maps.size()) return Figure{.silhouette = Silhouette()};
      const Values map = maps.subspan(row * size, size);
      MaskField field = over_image ? cut_to(box, map, width, *over_image)
                                   : MaskField{.planes = copied_planes(map, {height, width}),
                                               .lattice = Lattice::over(box, width, height)};
      field.weights = {1};
      field.level = level;
      return Figure{.field = std::move(field)};
    };
  };
  return {.for_image = for_image};
}

std::optional<FigureReader> reader_for(const NamedTensor& output, const Leftovers& left,
                                       const HeadClues& clues) {
  const Dims& dims = output.tensor.dims;
  if (const auto layout =
          left.columns ? prototypes_in(dims, left.columns.count, clues) : std::nullopt)
    return prototype_reader(left, *layout, clues.input);
  // Mask R-CNN's are 28 cells a side.
  constexpr int kFewestCells = 7;
  constexpr int kMostCellsOfABox = 56;
  if (!left.layout.levels[0].label || dims.size() < 3) return std::nullopt;
  const auto height = static_cast<int>(dims[dims.size() - 2]);
  const auto width = static_cast<int>(dims.back());
  if (std::min(height, width) < kFewestCells ||
      std::cmp_not_equal(element_count(dims), clues.batch * left.rows * height * width))
    return std::nullopt;
  const bool is_whole = height == clues.input.height && width == clues.input.width;
  const bool of_box = is_named(output.name, {"box_mask"}) ||
                      (!is_whole && height == width && height <= kMostCellsOfABox);
  if (!of_box && !clues.is_spanned_by(height, width)) return std::nullopt;
  return map_reader(
      left.field_of_tensor(1).tensor, height, width,
      of_box ? std::nullopt : std::optional(Lattice::over(Box::whole(clues.input), width, height)));
}

}  // namespace

std::optional<FigureReader> find_masks(const Leftovers& left, const HeadClues& clues) {
  for (const NamedTensor* output : left.outputs) {
    std::optional<FigureReader> reader = reader_for(*output, left, clues);
    if (!reader) continue;
    reader->gives = "masks";
    reader->tensor = output->name;
    return reader;
  }
  return std::nullopt;
}

}  // namespace nnfuzz
