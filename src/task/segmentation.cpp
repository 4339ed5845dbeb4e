#include "task/segmentation.h"

#include <array>

namespace nnfuzz {
namespace {

// A region is kept while its IoU has dropped by less than the first, and lost past the second.
constexpr float kSmallDrop = 0.1F;
constexpr float kLargeDrop = 0.25F;
constexpr float kLeastShareOfImage = 0.01F;

// Pixels by class, of those that count.
struct Overlaps {
  Overlaps(const Annotation& truth, const Annotation& answer) {
    for (size_t i = 0; i < std::min(truth.mask.size(), answer.mask.size()); ++i) {
      const uint8_t label = truth.mask[i];
      if (label == kNoClass) continue;
      ++truths[label];
      ++answers[answer.mask[i]];
      both[label] += answer.mask[i] == label ? 1 : 0;
    }
  }
  float iou(int label) const {
    return both[label] == 0 ? 0
                            : static_cast<float>(both[label]) /
                                  static_cast<float>(truths[label] + answers[label] - both[label]);
  }

  std::array<uint32_t, 256> truths{}, answers{}, both{};
};

Box bounds_of(const std::vector<uint8_t>& mask, int label, Shape shape) {
  Box box{INFINITY, INFINITY, 0, 0};
  for (int y = 0; y < shape.height; ++y) {
    const auto row = std::span(mask).subspan(static_cast<size_t>(y) * shape.width, shape.width);
    const auto first = static_cast<float>(std::ranges::find(row, label) - row.begin());
    if (first == shape.width) continue;
    const auto last = static_cast<float>(row.rend() - std::find(row.rbegin(), row.rend(), label));
    box = {std::min(box.x1, first), std::min<float>(box.y1, y), std::max(box.x2, last), y + 1.0F};
  }
  return box;
}

}  // namespace

Annotation Segmentation::reported(const Annotation& answer, bool /*faint*/) const { return answer; }

Annotation Segmentation::stand_in(const Annotation& answer) const { return answer; }

// Class 0 is the background.
std::vector<Target> Segmentation::targets(const Annotation& truth, const Annotation& answer) const {
  const Overlaps pixels(truth, answer);
  std::vector<Target> all;
  for (int label = 1; label < kNoClass; ++label) {
    const auto area = static_cast<float>(pixels.truths[label]);
    if (area < kLeastShareOfImage * truth.frame.area() || pixels.iou(label) < least_iou_) continue;
    all.push_back(
        {.label = label, .clean = pixels.iou(label), .size = size_class(area * truth.pixel_area)});
  }
  return all;
}

Annotation Segmentation::carry(const Annotation& truth, const Motion& motion) const {
  Annotation moved = truth;
  if (motion.is_still() || truth.mask.empty()) return moved;
  const Shape shape = motion.shape();
  auto pixel = moved.mask.begin();
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      const auto from = motion.source({x + 0.5F, y + 0.5F});
      *pixel++ =
          from
              ? truth
                    .mask[static_cast<size_t>(from->y) * shape.width + static_cast<size_t>(from->x)]
              : kNoClass;
    }
  }
  return moved;
}

std::optional<Target> Segmentation::follow(const Target& target, const View& view) const {
  constexpr int kStride = 3;
  const Shape shape = view.motion.shape();
  const std::vector<uint8_t>& mask = view.seed->truth.mask;
  float points = 0;
  float shown = 0;
  for (int y = 0; y < shape.height && !view.motion.is_still(); y += kStride) {
    for (int x = 0; x < shape.width; x += kStride) {
      if (mask.at(static_cast<size_t>(y) * shape.width + x) != target.label) continue;
      points += 1;
      shown += view.motion.keeps({x + 0.5F, y + 0.5F}) ? 1 : 0;
    }
  }
  Target moved = target;
  moved.box = bounds_of(view.truth.mask, target.label, shape);
  return shown >= kLeastShown * points && moved.box.area() > 0 ? std::optional(moved)
                                                               : std::nullopt;
}

Sighting Segmentation::read(const Target& target, const View& view,
                            const Annotation& answer) const {
  std::array<uint32_t, 256> taken_for{};
  uint32_t truths = 0;
  uint32_t gained = 0;
  for (size_t i = 0; i < std::min(answer.mask.size(), view.truth.mask.size()); ++i) {
    const uint8_t label = view.truth.mask[i];
    if (label == target.label) {
      ++truths;
      ++taken_for[answer.mask[i]];
    } else if (label != kNoClass && answer.mask[i] == target.label) {
      ++gained;
    }
  }
  const uint32_t both = std::exchange(taken_for[target.label], 0);
  const float overlap =
      static_cast<float>(both) / static_cast<float>(std::max(truths + gained, 1U));
  const float hold = 1 - 2 * (target.clean - overlap - kSmallDrop) / (kLargeDrop - kSmallDrop);
  if (hold >= 0 || gained > truths - both)
    return {hold, target.label, overlap, FindingKind::kPhantom};
  const auto other = static_cast<int32_t>(std::ranges::max_element(taken_for) - taken_for.begin());
  return other == 0 ? Sighting{hold, kNothing, overlap}
                    : Sighting{hold, other, overlap, FindingKind::kMisclassified};
}

Grade Segmentation::grade(const Annotation& truth, const Annotation& answer) const {
  // An answer that is not finite has no mask, and finds nothing.
  const Overlaps pixels(truth, answer.mask.empty()
                                   ? Annotation{.mask = std::vector(truth.mask.size(), kNoClass)}
                                   : answer);
  Grade grade;
  for (int label = 0; label < kNoClass; ++label) {
    if (pixels.truths[label] + pixels.answers[label] == 0) continue;
    grade.counts.push_back({label,
                            size_class(static_cast<float>(pixels.truths[label]) * truth.pixel_area),
                            pixels.truths[label], pixels.both[label], pixels.answers[label]});
  }
  return grade;
}

}  // namespace nnfuzz
