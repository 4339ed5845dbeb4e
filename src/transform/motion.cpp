#include "transform/motion.h"

#include <array>
#include <cmath>
#include <ranges>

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
    Map forward{back.yy / size, -back.xy / size, 0, -back.yx / size, back.xx / size, 0};
    const Point origin = forward({back.x0, back.y0});
    forward.x0 = -origin.x;
    forward.y0 = -origin.y;
    stages_.push_back({back, forward});
  }
}

bool Motion::contains(Point point) const {
  return point.x >= frame_.x1 && point.y >= frame_.y1 && point.x < frame_.x2 && point.y < frame_.y2;
}

bool Motion::shows(const Stage& stage, Point point) const {
  constexpr float kOpaque = 0.3F;
  return contains(point) &&
         (!stage.cover ||
          stage.cover->row(static_cast<int>(
              point.y - frame_.y1))[static_cast<int>(point.x - frame_.x1)] < kOpaque);
}

std::optional<Point> Motion::source(Point point) const {
  for (const Stage& stage : std::views::reverse(stages_)) {
    if (!shows(stage, point)) return std::nullopt;
    point = stage.backward(point);
  }
  return contains(point) ? std::optional(point) : std::nullopt;
}

Box Motion::carry(const Box& box) const {
  if (is_still()) return box;
  const Point middle{(box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2};
  std::array<Point, 3> points{middle, Point{box.x2, middle.y}, Point{middle.x, box.y2}};
  for (const Stage& stage : stages_) {
    for (Point& point : points) point = stage.forward(point);
  }
  const auto [centre, right, below] = points;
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
    one = {carry(one.box), one.label, shown, one.minor || shown < kLeastShown};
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
