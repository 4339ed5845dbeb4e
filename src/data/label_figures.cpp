#include "data/label_figures.h"

namespace nnfuzz {
namespace {

// Both are in shares of their image.
Point turned_upright(Point at, Turn turn) {
  at = {turn.from_right ? 1 - at.x : at.x, turn.from_bottom ? 1 - at.y : at.y};
  return turn.transposed ? Point{at.y, at.x} : at;
}

Point turned_back(Point at, Turn turn) {
  if (turn.transposed) at = {at.y, at.x};
  return {turn.from_right ? 1 - at.x : at.x, turn.from_bottom ? 1 - at.y : at.y};
}

Silhouette placed_mask(std::span<const Region> parts, const LabelPlacing& placing) {
  // A finer mask would take longer to compare, and hardly change an IoU.
  constexpr int kMostCellsASide = 1280;
  const int side = std::max({placing.stored.height, placing.stored.width, kMostCellsASide});
  const auto cells = [&](int64_t pixels) {
    return std::max<int>(pixels * kMostCellsASide / side, 1);
  };
  const int rows = cells(placing.stored.height);
  const int columns = cells(placing.stored.width);
  const Turn turn = placing.turn;
  const Shape drawn_on = turn.transposed ? Shape{columns, rows} : Shape{rows, columns};
  const Lattice lattice = Lattice::over(placing.photo, columns, rows);
  std::vector<CellRun> runs;
  for (const Region& part : parts) {
    each_painted_run(part, placing.width, placing.height, drawn_on,
                     [&](int y, int first, int end) { runs.emplace_back(y, first, end); });
  }
  if (!turn.transposed && !turn.from_right && !turn.from_bottom) {
    const Silhouette whole = Silhouette::joined(lattice, std::move(runs));
    return placing.frame == placing.photo ? whole : whole.redrawn(lattice, placing.frame);
  }
  const Silhouette as_labelled = Silhouette::joined(
      Lattice::over({0, 0, 1, 1}, drawn_on.width, drawn_on.height), std::move(runs));
  const Lattice shares = Lattice::over(placing.photo, 1, 1);
  const Box bounds = as_labelled.bounds();
  const Point a = shares.carry(turned_upright({bounds.x1, bounds.y1}, turn));
  const Point b = shares.carry(turned_upright({bounds.x2, bounds.y2}, turn));
  const Box reach{std::min(a.x, b.x), std::min(a.y, b.y), std::max(a.x, b.x), std::max(a.y, b.y)};
  return Silhouette::traced(lattice, reach.within(placing.frame), [&](Point at) {
    return as_labelled.holds(turned_back(
        {(at.x - shares.left) / shares.across, (at.y - shares.top) / shares.down}, turn));
  });
}

std::vector<KeyPoint> placed_points(std::span<const float> numbers, size_t count,
                                    const LabelPlacing& placing) {
  const size_t each = numbers.size() / count;
  const bool cropped = placing.frame != placing.photo;
  std::vector<KeyPoint> points;
  for (; !numbers.empty(); numbers = numbers.subspan(each)) {
    const Point shares{numbers[0] / placing.width, numbers[1] / placing.height};
    const Point at = Lattice::over(placing.photo, 1, 1).carry(turned_upright(shares, placing.turn));
    // With no third number, a point that is not labelled is at or before the corner.
    const bool given = std::min(shares.x, shares.y) >= 0 && std::max(shares.x, shares.y) > 0;
    const float seen = each > 2 ? std::clamp(std::ceil(numbers[2]), 0.0F, 2.0F) : given ? 2 : 0;
    points.push_back({at, cropped && !placing.frame.holds(at) ? 0 : seen});
  }
  return points;
}

}  // namespace

bool is_only_a_box(std::span<const Region> parts) {
  if (parts.size() != 1 || parts[0].outline.size() < 4) return false;
  const Box box = parts[0].bounds();
  return std::ranges::all_of(parts[0].outline, [&](Point at) {
    return (at.x == box.x1 || at.x == box.x2) && (at.y == box.y1 || at.y == box.y2);
  });
}

std::shared_ptr<const Figure> placed_figure(const LabelledFigure& labels, size_t points,
                                            const Box& box, const LabelPlacing& placing) {
  if (!labels.parts.empty())
    return std::make_shared<const Figure>(Figure{.silhouette = placed_mask(labels.parts, placing)});
  if (!labels.has_points(points)) return nullptr;
  const Lattice pixels = Lattice::over(placing.photo, placing.stored.width, placing.stored.height);
  return std::make_shared<const Figure>(Figure{
      .points = placed_points(labels.numbers, points, placing),
      .area = labels.area > 0 ? labels.area / placing.width / placing.height * placing.photo.area()
                              : kUsualFill * box.area(),
      .stretch = pixels.across / pixels.down});
}

}  // namespace nnfuzz
