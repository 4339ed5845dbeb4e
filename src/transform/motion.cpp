#include "transform/motion.h"

#include <array>
#include <cmath>
#include <ranges>

#include "image/figure.h"

namespace nnfuzz {
namespace {

// Of a grid of points in the box.
template <typename Test>
float share_of_points(const Box& box, Test test) {
  constexpr int kSide = 10;
  int passed = 0;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x)
      passed += test(Point{box.x1 + box.width() * (x + 0.5F) / kSide,
                           box.y1 + box.height() * (y + 0.5F) / kSide})
                    ? 1
                    : 0;
  }
  return static_cast<float>(passed) / (kSide * kSide);
}

}  // namespace

Motion::Motion(const Recipe& recipe, Shape shape)
    : shape_(shape), frame_(recipe.window.box_in(shape)) {
  const Extent extent = Extent::of(shape, recipe.window);
  for (const Step& step : recipe.steps()) {
    const Transform& transform = *step.transform;
    if (step.amount == 0 && step.amount_y == 0) continue;
    if (transform.covers != nullptr) stages_.push_back({.cover = transform.covers(step, extent)});
    if (!is_warp(step) && transform.moves == nullptr) continue;

    const Affine fixed =
        is_warp(step) ? transform.warp(step, shape) : transform.moves(step, extent);
    const auto real = [](int value) { return static_cast<float>(value) / Affine::kOne; };
    const Point centre{(frame_.x1 + frame_.x2) / 2, (frame_.y1 + frame_.y2) / 2};
    Map back{real(fixed.xx), real(fixed.xy), 0, real(fixed.yx), real(fixed.yy), 0};
    const Point turned = back(centre);
    back.x0 = real(fixed.x0) + centre.x - turned.x;
    back.y0 = real(fixed.y0) + centre.y - turned.y;

    const float size = back.xx * back.yy - back.xy * back.yx;
    Map ahead{back.yy / size, -back.xy / size, 0, -back.yx / size, back.xx / size, 0};
    const Point origin = ahead({back.x0, back.y0});
    ahead.x0 = -origin.x;
    ahead.y0 = -origin.y;
    stages_.push_back({back, ahead});
  }
}

bool Motion::shows(const Stage& stage, Point point) const {
  constexpr float kOpaque = 0.3F;
  return frame_.holds(point) &&
         (!stage.cover ||
          stage.cover->row(static_cast<int>(
              point.y - frame_.y1))[static_cast<int>(point.x - frame_.x1)] < kOpaque);
}

std::optional<Point> Motion::source(Point point) const {
  for (const Stage& stage : std::views::reverse(stages_)) {
    if (!shows(stage, point)) return std::nullopt;
    point = stage.backward(point);
  }
  return frame_.holds(point) ? std::optional(point) : std::nullopt;
}

Point Motion::forward(Point point) const {
  for (const Stage& stage : stages_) point = stage.forward(point);
  return point;
}

Figure Motion::carry(const Figure& figure) const {
  // Every cell is traced back on its own, so a large object gets larger cells.
  constexpr float kMostCellsASide = 80;
  Figure moved{.points = figure.points, .area = figure.area, .stretch = figure.stretch};
  for (const Stage& stage : stages_)
    moved.area *=
        std::fabs(stage.forward.xx * stage.forward.yy - stage.forward.xy * stage.forward.yx);
  for (KeyPoint& point : moved.points)
    point = {forward(point.at), keeps(point.at) ? point.seen : 0};
  if (!figure.silhouette) return moved;
  const Silhouette& own = *figure.silhouette;
  const auto [x1, y1, x2, y2] = own.bounds();
  const auto [a, b, c, d] =
      std::array{forward({x1, y1}), forward({x2, y1}), forward({x1, y2}), forward({x2, y2})};
  const Box reach = Box{std::min({a.x, b.x, c.x, d.x}), std::min({a.y, b.y, c.y, d.y}),
                        std::max({a.x, b.x, c.x, d.x}), std::max({a.y, b.y, c.y, d.y})}
                        .within(frame_);
  Lattice lattice = own.lattice;
  lattice.across *= std::max(std::ceil(reach.width() / lattice.across / kMostCellsASide), 1.0F);
  lattice.down *= std::max(std::ceil(reach.height() / lattice.down / kMostCellsASide), 1.0F);
  moved.silhouette = Silhouette::traced(lattice, reach, [&](Point point) {
    const std::optional<Point> from = source(point);
    return from && own.holds(*from);
  });
  return moved;
}

Box Motion::carry(const Box& box) const {
  if (is_still()) return box;
  const Point middle{(box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2};
  const Point centre = forward(middle);
  const Point right = forward({box.x2, middle.y});
  const Point below = forward({middle.x, box.y2});
  const auto side = [](float a, float b) { return std::fabs(a) + std::fabs(b) + std::hypot(a, b); };
  return Box::around(centre.x, centre.y, side(right.x - centre.x, below.x - centre.x),
                     side(right.y - centre.y, below.y - centre.y))
      .within(frame_);
}

Annotation Motion::carry(const Annotation& truth) const {
  Annotation moved = truth;
  moved.frame = carry(truth.frame);
  for (Object& one : moved.boxes) {
    const float shown = still_shown(one.box);
    one = {carry(one.box), one.label, shown, one.minor || shown < kLeastShown,
           one.figure && !is_still() ? std::make_shared<const Figure>(carry(*one.figure))
                                     : one.figure};
  }
  std::erase_if(moved.boxes, [](const Object& one) { return one.score == 0; });
  if (is_still() || truth.mask.empty()) return moved;
  auto pixel = moved.mask.begin();
  for (int y = 0; y < shape_.height; ++y) {
    for (int x = 0; x < shape_.width; ++x) {
      const auto from = source({x + 0.5F, y + 0.5F});
      *pixel++ = from ? truth.mask[static_cast<size_t>(from->y) * shape_.width +
                                   static_cast<size_t>(from->x)]
                      : kNoClass;
    }
  }
  return moved;
}

bool Motion::keeps(Point point) const {
  return std::ranges::all_of(
      stages_, [&](const Stage& stage) { return shows(stage, point = stage.forward(point)); });
}

float Motion::still_shown(const Box& box) const {
  return is_still() ? 1 : share_of_points(box, [&](Point point) { return keeps(point); });
}

float Motion::drawn_from(const Box& box, const Box& part) const {
  return share_of_points(box, [&](Point point) {
    const auto from = source(point);
    return from && from->x >= part.x1 && from->x <= part.x2 && from->y >= part.y1 &&
           from->y <= part.y2;
  });
}

}  // namespace nnfuzz
