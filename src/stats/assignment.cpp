#include "stats/assignment.h"

#include <cmath>

namespace nnfuzz {

// Rows are added one at a time. Each takes the cheapest way, through columns that are taken, to a
// free one. The prices keep every step's cost from being negative, so Dijkstra's search finds it.
std::vector<int32_t> cheapest_assignment(std::span<const double> costs, size_t size) {
  constexpr int32_t kFree = -1;
  std::vector<int32_t> column_of(size, kFree);
  std::vector<int32_t> row_of(size, kFree);
  std::vector<double> prices(size);  // of the columns
  for (size_t start = 0; start < size; ++start) {
    std::vector<double> lengths(size, INFINITY);
    std::vector<int32_t> reached_from(size);
    std::vector<bool> settled(size);
    auto row = static_cast<int32_t>(start);
    size_t nearest = 0;
    for (double so_far = 0; row != kFree; row = row_of[nearest]) {
      if (column_of[row] != kFree)
        so_far = lengths[nearest] - (costs[row * size + nearest] - prices[nearest]);
      nearest = size;
      for (size_t column = 0; column < size; ++column) {
        if (settled[column]) continue;
        if (const double length = so_far + costs[row * size + column] - prices[column];
            length < lengths[column]) {
          lengths[column] = length;
          reached_from[column] = row;
        }
        if (nearest == size || lengths[column] < lengths[nearest] ||
            (lengths[column] == lengths[nearest] && row_of[column] == kFree))
          nearest = column;
      }
      settled[nearest] = true;
    }
    for (size_t column = 0; column < size; ++column)
      prices[column] += settled[column] ? lengths[column] - lengths[nearest] : 0;
    for (auto column = static_cast<int32_t>(nearest); column != kFree;) {
      row_of[column] = reached_from[column];
      std::swap(column, column_of[reached_from[column]]);
    }
  }
  return column_of;
}

}  // namespace nnfuzz
