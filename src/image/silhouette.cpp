#include "image/silhouette.h"

#include <numeric>
#include <tuple>

namespace nnfuzz {
namespace {

// The first cell whose centre is not before that place, which is counted in cells.
int first_cell_from(float place) {
  return static_cast<int>(std::ceil(std::clamp<float>(place - 0.5F, -INT16_MAX, INT16_MAX)));
}

int first_column(const Lattice& lattice, float x) {
  return first_cell_from((x - lattice.left) / lattice.across);
}

std::span<const CellRun> runs_in_row(const Silhouette& silhouette, float y) {
  const float row = std::floor((y - silhouette.lattice.top) / silhouette.lattice.down);
  return std::ranges::equal_range(silhouette.runs, row, {},
                                  [](const CellRun& run) { return static_cast<float>(run.y); });
}

// The sum of a field's planes, over the part of them that a box needs.
class SummedPlanes {
 public:
  SummedPlanes(const MaskField& field, const Box& box) : lattice_(field.lattice) {
    const auto& [height, width, values] = *field.planes;
    const CellRange range(lattice_, box);
    left_ = std::clamp(range.left - 1, 0, width - 1);
    top_ = std::clamp(range.top - 1, 0, height - 1);
    width_ = std::clamp(range.right + 1, left_ + 1, width) - left_;
    height_ = std::clamp(range.bottom + 1, top_ + 1, height) - top_;
    sums_.assign(static_cast<size_t>(height_) * width_, -field.level);
    for (size_t plane = 0; plane < field.weights.size(); ++plane) {
      for (size_t y = 0; std::cmp_less(y, height_); ++y) {
        add_weighted(&values[(plane * height + top_ + y) * width + left_], field.weights[plane],
                     &sums_[y * width_]);
      }
    }
  }

  // Gives `visit` the start and end of each stretch of that line in which the sum is positive.
  void each_stretch(float y, const auto& visit) const {
    const float place = std::clamp<float>((y - lattice_.top) / lattice_.down - 0.5F - top_, 0,
                                          static_cast<float>(height_ - 1));
    const auto row = static_cast<size_t>(place);
    const float share = place - static_cast<float>(row);
    const float* above = &sums_[row * width_];
    const float* below = share > 0 ? above + width_ : above;
    float before = std::lerp(above[0], below[0], share);
    float start = -INFINITY;
    for (int x = 1; x < width_; ++x) {
      const float value = above[x] + share * (below[x] - above[x]);
      if ((value > 0) != (before > 0)) {
        const float crossing =
            lattice_.centre(left_ + x - 1, 0).x + lattice_.across * before / (before - value);
        if (before > 0) visit(start, crossing);
        start = crossing;
      }
      before = value;
    }
    if (before > 0) visit(start, INFINITY);
  }

 private:
  void add_weighted(const float* __restrict from, float weight, float* __restrict to) const {
    // The compiler makes vectors only of a loop with a known length.
    constexpr int kBlock = 8;
    int x = 0;
    for (; x + kBlock <= width_; x += kBlock) {
      for (int i = 0; i < kBlock; ++i) to[x + i] += weight * from[x + i];
    }
    for (; x < width_; ++x) to[x] += weight * from[x];
  }

  Lattice lattice_;
  int left_, top_, width_, height_;
  std::vector<float> sums_;
};

// `each_stretch(y, visit)` gives the stretches of that line which are inside, from the left.
Silhouette drawn_by_lines(const Lattice& lattice, const Box& within, const auto& each_stretch) {
  const CellRange range(lattice, within);
  Silhouette drawn{lattice};
  for (int y = range.top; y < range.bottom; ++y) {
    each_stretch(lattice.centre(0, y).y, [&](float start, float end) {
      drawn.add(y, std::max(first_column(lattice, start), range.left),
                std::min(first_column(lattice, end), range.right));
    });
  }
  return drawn;
}

}  // namespace

CellRange::CellRange(const Lattice& lattice, const Box& box) {
  if (!(box.area() > 0)) return;
  left = first_column(lattice, box.x1);
  right = first_column(lattice, box.x2);
  top = first_cell_from((box.y1 - lattice.top) / lattice.down);
  bottom = first_cell_from((box.y2 - lattice.top) / lattice.down);
}

Silhouette Silhouette::traced(const Lattice& lattice, const Box& within,
                              const std::function<bool(Point)>& is_inside) {
  const CellRange range(lattice, within);
  Silhouette traced{lattice};
  for (int y = range.top; y < range.bottom; ++y) {
    for (int x = range.left; x < range.right; ++x) {
      if (is_inside(lattice.centre(x, y))) traced.add(y, x, x + 1);
    }
  }
  return traced;
}

Silhouette Silhouette::joined(const Lattice& lattice, std::vector<CellRun> runs) {
  std::ranges::sort(runs, {}, [](const CellRun& run) { return std::pair(run.y, run.first); });
  Silhouette all{lattice};
  for (const auto [y, first, end] : runs) all.add(y, first, end);
  return all;
}

void Silhouette::add(int y, int first, int end) {
  if (end <= first) return;
  if (!runs.empty() && runs.back().y == y && runs.back().end >= first) {
    runs.back().end = std::max(runs.back().end, static_cast<int16_t>(end));
  } else {
    runs.emplace_back(y, first, end);
  }
}

int64_t Silhouette::cells() const {
  return std::transform_reduce(runs.begin(), runs.end(), int64_t{0}, std::plus(),
                               [](const CellRun& run) { return run.end - run.first; });
}

Box Silhouette::bounds() const {
  if (runs.empty()) return {};
  const Point start = lattice.corner(std::ranges::min(runs, {}, &CellRun::first).first, runs[0].y);
  const Point end =
      lattice.corner(std::ranges::max(runs, {}, &CellRun::end).end, runs.back().y + 1);
  return {start.x, start.y, end.x, end.y};
}

bool Silhouette::holds(Point point) const {
  const float x = (point.x - lattice.left) / lattice.across;
  return std::ranges::any_of(runs_in_row(*this, point.y), [x](const CellRun& run) {
    return x >= static_cast<float>(run.first) && x < static_cast<float>(run.end);
  });
}

Silhouette Silhouette::redrawn(const Lattice& other, const Box& within) const {
  return drawn_by_lines(other, within.within(bounds()), [&](float y, const auto& visit) {
    for (const CellRun& run : runs_in_row(*this, y))
      visit(lattice.corner(run.first, 0).x, lattice.corner(run.end, 0).x);
  });
}

int64_t shared_cells(const Silhouette& a, const Silhouette& b) {
  int64_t count = 0;
  auto ours = a.runs.begin();
  auto theirs = b.runs.begin();
  while (ours != a.runs.end() && theirs != b.runs.end()) {
    if (ours->y == theirs->y)
      count += std::max(std::min(ours->end, theirs->end) - std::max(ours->first, theirs->first), 0);
    ++(std::tie(ours->y, ours->end) < std::tie(theirs->y, theirs->end) ? ours : theirs);
  }
  return count;
}

Silhouette MaskField::drawn(const Lattice& other, const Box& within) const {
  const Box part = within.within(lattice.box_of(planes->width, planes->height));
  if (!(part.area() > 0)) return {other};
  const SummedPlanes sums(*this, part);
  return drawn_by_lines(other, part,
                        [&](float y, const auto& visit) { sums.each_stretch(y, visit); });
}

}  // namespace nnfuzz
