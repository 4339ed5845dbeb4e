#include "task/detect/box_fit.h"

#include "task/detect/box_matching.h"

namespace nnfuzz {
namespace {

constexpr float kSame = 0.5;
constexpr size_t kSurest = 10;

float best_overlap(const Box& box, const std::vector<Object>& others) {
  float best = 0;
  for (const Object& other : others) best = std::max(best, iou(box, other.box));
  return best;
}

std::vector<Object> surest_boxes(const Annotation& output, float least, size_t most) {
  return suppress(output.boxes, least, kSame, most);
}

// Unlike across and down, so that a reading with x and y swapped does not follow.
std::pair<int, int> shift_for(Shape shape) { return {shape.width / 8, -shape.height / 16}; }

Box moved_box(ImageMove move, Shape shape, const Box& box) {
  if (move == ImageMove::kMirror)
    return {shape.width - box.x2, box.y1, shape.width - box.x1, box.y2};
  const auto [across, down] = shift_for(shape);
  return {box.x1 + across, box.y1 + down, box.x2 + across, box.y2 + down};
}

}  // namespace

void LabelFit::add(const Annotation& truth, const Annotation& output) {
  const std::vector<Object> boxes = surest_boxes(output, 0, truth.boxes.size());
  for (const Object& object : truth.boxes) {
    if (object.minor) continue;
    float any = 0;
    float own = 0;
    for (const Object& one : boxes) {
      const float overlap = iou(one.box.within(truth.frame), object.box);
      if (overlap < kSame) continue;
      any = std::max(any, overlap);
      if (one.label == object.label) own = std::max(own, overlap);
    }
    ++objects;
    placed += any;
    classed += own;
  }
}

double LabelFit::score() const {
  return objects == 0 ? 0 : (placed + (classed >= 0.6 * placed ? classed : 0)) / objects;
}

void move_image(ImageMove move, Shape shape, ConstPixels image, Pixels moved) {
  constexpr uint8_t kGrey = 114;
  const auto [across, down] = shift_for(shape);
  std::ranges::fill(moved, kGrey);
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      const int to_x = move == ImageMove::kMirror ? shape.width - 1 - x : x + across;
      const int to_y = move == ImageMove::kMirror ? y : y + down;
      if (to_x >= shape.width || to_y < 0) continue;
      std::copy_n(&image[(y * shape.width + x) * shape.channels], shape.channels,
                  &moved[(to_y * shape.width + to_x) * shape.channels]);
    }
  }
}

void MoveFit::add(ImageMove move, Shape shape, float threshold, const Annotation& before,
                  const Annotation& after) {
  const Box whole = Box::whole(shape);
  std::vector<Object> then = surest_boxes(after, threshold / 2, 10 * kSurest);
  for (Object& one : then) one.box = one.box.within(whole);
  for (const Object& one : surest_boxes(before, threshold, kSurest)) {
    const Box box = one.box.within(whole);
    const Box expected = moved_box(move, shape, box);
    if (expected.share_in(whole) < 0.7F) continue;
    const float stayed = best_overlap(box, then);
    boxes += move == ImageMove::kMirror ? 1 : 0;
    gained += best_overlap(expected.within(whole), then) - stayed;
    possible += 1 - std::min(stayed, 0.9F);
  }
}

std::pair<int, int> shared_boxes(const Annotation& one, const Annotation& other, float threshold) {
  const std::vector<Object> boxes = surest_boxes(one, threshold, kSurest);
  return {std::ranges::count_if(
              boxes, [&](const Object& own) { return best_overlap(own.box, other.boxes) > 0.7F; }),
          boxes.size()};
}

}  // namespace nnfuzz
