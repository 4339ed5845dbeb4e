// From a silhouette to a polygon; see silhouette.h.
#include <map>

#include "image/silhouette.h"

namespace nnfuzz {
namespace {

using CellCorner = std::pair<int, int>;  // y and x
using ClosedPath = std::vector<CellCorner>;

// Every edge between a cell that is inside and one that is not, with the inside on its right.
std::multimap<CellCorner, CellCorner> outer_edges(const Silhouette& silhouette) {
  std::multimap<CellCorner, CellCorner> edges;
  for (const auto [y, first, end] : silhouette.runs) {
    edges.insert({{y + 1, first}, {y, first}});
    edges.insert({{y, end}, {y + 1, end}});
    for (int x = first; x < end; ++x) {
      if (!silhouette.holds(silhouette.lattice.centre(x, y - 1)))
        edges.insert({{y, x}, {y, x + 1}});
      if (!silhouette.holds(silhouette.lattice.centre(x, y + 1)))
        edges.insert({{y + 1, x + 1}, {y + 1, x}});
    }
  }
  return edges;
}

// Follows the first edge until the path closes, and keeps the corners at which it turns.
ClosedPath take_path(std::multimap<CellCorner, CellCorner>& edges) {
  ClosedPath path{edges.begin()->first};
  for (CellCorner before = path[0], at = edges.extract(edges.begin()).mapped(); at != path[0];) {
    const CellCorner next = edges.extract(at).mapped();
    if (next.first != before.first && next.second != before.second) path.push_back(at);
    before = std::exchange(at, next);
  }
  return path;
}

// Goes from the nearest corner of the whole to the start of the part, round it, and back.
void splice(ClosedPath& whole, ClosedPath part) {
  const auto nearest = std::ranges::min_element(whole, {}, [&](const CellCorner& corner) {
    return std::abs(corner.first - part[0].first) + std::abs(corner.second - part[0].second);
  });
  part.insert(part.end(), {part[0], *nearest});
  whole.insert(nearest + 1, part.begin(), part.end());
}

}  // namespace

std::vector<Point> polygon_around(const Silhouette& silhouette) {
  auto edges = outer_edges(silhouette);
  if (edges.empty()) return {};
  ClosedPath whole = take_path(edges);
  while (!edges.empty()) splice(whole, take_path(edges));
  std::vector<Point> polygon;
  polygon.reserve(whole.size());
  for (const auto& [y, x] : whole) polygon.push_back(silhouette.lattice.corner(x, y));
  return polygon;
}

}  // namespace nnfuzz
