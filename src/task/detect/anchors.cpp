#include "task/detect/anchors.h"

namespace nnfuzz {
namespace {

int cells_along(int length, int stride) { return (length + stride - 1) / stride; }

std::vector<int64_t> rows_of(const Grid& grid, Shape input, bool joined) {
  std::vector<int64_t> rows;
  for (const auto& [stride, sizes] : grid) {
    if (rows.empty() || !joined) rows.push_back(0);
    rows.back() +=
        std::ssize(sizes) * cells_along(input.height, stride) * cells_along(input.width, stride);
  }
  return rows;
}

void add_anchors(const GridLevel& level, float centre, Shape input, std::vector<Anchor>& anchors) {
  for (int y = 0; y < cells_along(input.height, level.stride); ++y) {
    for (int x = 0; x < cells_along(input.width, level.stride); ++x) {
      for (const float size : level.sizes)
        anchors.push_back({(x + centre) * level.stride, (y + centre) * level.stride, size, size});
    }
  }
}

}  // namespace

std::vector<Grid> plain_grids(int per_cell) {
  std::vector<Grid> grids;
  for (const std::vector<int>& strides :
       {std::vector{8, 16, 32}, {8, 16, 32, 64}, {4, 8, 16, 32}, {16, 32}, {8, 16, 32, 64, 128}}) {
    Grid& grid = grids.emplace_back();
    for (const int stride : strides) grid.push_back({stride, std::vector<float>(per_cell, stride)});
  }
  return grids;
}

std::vector<std::vector<Anchor>> anchors_for(std::span<const int64_t> rows,
                                             const std::vector<Grid>& grids, float centre,
                                             Shape input) {
  const bool joined = rows.size() == 1;
  for (const Grid& grid : grids) {
    if (!std::ranges::equal(rows_of(grid, input, joined), rows)) continue;
    std::vector<std::vector<Anchor>> anchors(rows.size());
    for (size_t i = 0; i < grid.size(); ++i)
      add_anchors(grid[i], centre, input, anchors[joined ? 0 : i]);
    return anchors;
  }
  return {};
}

bool fills_a_pyramid(int64_t rows, int per_cell, Shape input) {
  return std::ranges::any_of(plain_grids(per_cell), [&](const Grid& grid) {
    return rows_of(grid, input, true)[0] == rows;
  });
}

}  // namespace nnfuzz
