#include "task/detect/box_review.h"

#include "image/figure.h"

namespace nnfuzz {
namespace {

constexpr float kMatchingOverlap = 0.5F;
constexpr float kBackgroundOverlap = 0.1F;

struct TypedBox {
  Object detection;
  std::optional<ErrorType> error;
  int object = -1;        // that it finds, or that it would find with another class or place
  bool in_crowd = false;  // so no measure counts it as wrong
};

struct TypedBoxes {
  std::vector<TypedBox> boxes;
  std::vector<bool> found;  // by object

  // The surest box that would find an object which no box finds; null if there is none.
  const TypedBox* claimant(int object, std::optional<ErrorType> type = {}) const {
    const auto first = std::ranges::find_if(boxes, [&](const TypedBox& one) {
      return one.object == object && (!type || one.error == type);
    });
    return first != boxes.end() && !found[object] ? &*first : nullptr;
  }
};

// A detection whose box is right is not on the background, however poor its mask or points are.
float nearness(const Object& detection, const Object& truth, const Likeness& likeness) {
  return std::max(likeness.of(detection, truth),
                  iou(detection.box, truth.box) >= kMatchingOverlap ? kBackgroundOverlap : 0);
}

void find_type(const std::vector<Object>& objects, const Likeness& likeness, TypedBox& box) {
  // The overlap with the nearest object and its place, of the box's own class and of any other.
  std::pair<float, int> own{0, -1};
  std::pair<float, int> other{0, -1};
  for (int i = 0; i < std::ssize(objects); ++i) {
    auto& nearest = objects[i].label == box.detection.label ? own : other;
    const float overlap =
        likeness.is_to_find(objects[i]) ? nearness(box.detection, objects[i], likeness) : 0;
    if (overlap > nearest.first) nearest = {overlap, i};
  }
  if (own.first >= kBackgroundOverlap && own.first < kMatchingOverlap) {
    box.error = ErrorType::kLocation;
    box.object = own.second;
  } else if (other.first >= kMatchingOverlap) {
    box.error = ErrorType::kClass;
    box.object = other.second;
  } else if (own.first >= kMatchingOverlap) {
    box.error = ErrorType::kDuplicate;
  } else {
    box.error = other.first <= kBackgroundOverlap ? ErrorType::kBackground : ErrorType::kBoth;
  }
}

TypedBoxes type_boxes(const std::vector<Object>& objects, const std::vector<Object>& detections,
                      float threshold, const Likeness& likeness) {
  TypedBoxes all{.found = std::vector<bool>(objects.size())};
  for (const Object& detection : detections) {
    if (detection.score < threshold) break;
    TypedBox& box = all.boxes.emplace_back(detection);
    const int match = best_match(detection, objects, all.found, kMatchingOverlap, likeness);
    box.in_crowd = match >= 0 && likeness.ignores(objects[match]);
    if (match >= 0 && !box.in_crowd) {
      all.found[box.object = match] = true;
    } else {
      find_type(objects, likeness, box);
    }
  }
  return all;
}

Pairing placed_pairing(Pairing pairing, const Box& box, const std::vector<Object>& objects) {
  pairing.box = box;
  pairing.area = box.area();
  for (const Object& other : objects) {
    if (pairing.label != kNoThing && other.box != box)
      pairing.overlap = std::max(pairing.overlap, box.share_in(other.box));
  }
  return pairing;
}

// A key point is a stroke of no length.
std::vector<std::vector<Point>> strokes_of(const Object& object) {
  constexpr int kCellsASide = 24;
  if (!object.figure || !(object.box.area() > 0)) return {};
  if (object.figure->has_mask()) {
    const Lattice coarse = Lattice::over(object.box, kCellsASide, kCellsASide);
    std::vector<Point> outline = polygon_around(object.figure->drawn(coarse, object.box));
    if (!outline.empty()) outline.push_back(outline[0]);
    return {outline};
  }
  const std::vector<KeyPoint>& points = object.figure->points;
  std::vector<std::vector<Point>> strokes;
  for (const KeyPoint& point : points) {
    if (point.seen >= kSurePoint) strokes.push_back({point.at, point.at});
  }
  for (const auto [from, to] : limbs_of(points.size())) {
    if (std::min(points[from].seen, points[to].seen) >= kSurePoint)
      strokes.push_back({points[from].at, points[to].at});
  }
  return strokes;
}

// The best score that the object's own class has there, at any threshold.
float score_at(const Object& object, const std::vector<Object>& detections) {
  const auto first = std::ranges::find_if(detections, [&](const Object& one) {
    return one.label == object.label && iou(one.box, object.box) >= kMatchingOverlap;
  });
  return first != detections.end() ? first->score : 0;
}

}  // namespace

Review review_boxes(const Annotation& truth, const std::vector<Object>& detections, float threshold,
                    float sure, const Likeness& likeness) {
  const std::vector<Object>& objects = truth.boxes;
  Review review;
  for (const TypedBox& box : type_boxes(objects, detections, 0, likeness).boxes) {
    if (!box.in_crowd) review.answers.push_back({box.detection.score, !box.error});
  }
  const auto add = [&](Pairing pairing, const Object& shown) {
    if (pairing.error == ErrorType::kLocation) pairing.strokes = strokes_of(shown);
    review.pairings.push_back(placed_pairing(std::move(pairing), shown.box, objects));
  };
  TypedBoxes typed = type_boxes(objects, detections, threshold, likeness);
  std::erase_if(typed.boxes, [](const TypedBox& box) { return box.in_crowd; });
  for (const TypedBox& box : typed.boxes) {
    const auto& [place, label, score, minor, figure] = box.detection;
    if (!box.error) {
      add({label, label, std::nullopt, score, 1}, objects[box.object]);
    } else if (box.error == ErrorType::kClass && typed.claimant(box.object, box.error) == &box) {
      const Object& object = objects[box.object];
      add({object.label, label, box.error, score}, object);
      if (score >= sure) {
        const float belief = std::min(1 - score + score_at(object, detections), 1.0F);
        review.doubts.push_back({object.label, label, belief, score, object.box});
      }
    } else {
      add({kNoThing, label, box.error, score}, box.detection);
      const auto is_there = [&](const Object& one) {
        return iou(one.box, place) >= kMatchingOverlap;
      };
      // An object that the labels lack may well stand in front of one that they have.
      const bool unlabelled = box.error == ErrorType::kBackground || box.error == ErrorType::kBoth;
      if (unlabelled && score >= sure && std::ranges::none_of(objects, is_there))
        review.doubts.push_back({kNoThing, label, 1 - score, score, place});
    }
  }
  for (int i = 0; i < std::ssize(objects); ++i) {
    if (!likeness.is_to_find(objects[i]) || typed.found[i] ||
        typed.claimant(i, ErrorType::kClass) != nullptr)
      continue;
    const ErrorType type = typed.claimant(i) != nullptr ? ErrorType::kLocation : ErrorType::kMissed;
    add({objects[i].label, kNoThing, type, score_at(objects[i], detections)}, objects[i]);
  }
  return review;
}

// A wrong class or place is put right where that finds an object, and any other wrong box is
// removed. A missed object is removed from the labels.
std::vector<Repair> repair_boxes(const Annotation& truth, const std::vector<Object>& ranked,
                                 const Likeness& likeness) {
  const std::vector<Object>& objects = truth.boxes;
  const TypedBoxes typed = type_boxes(objects, ranked, 0, likeness);
  std::vector<Repair> repairs(kRepairedTypes);
  for (size_t type = 0; type < kRepairedTypes; ++type) {
    const auto repaired = static_cast<ErrorType>(type);
    auto& [errors, matches] = repairs[type];
    for (const TypedBox& box : typed.boxes) {
      errors += box.error == repaired ? 1 : 0;
      const bool right = !box.error || (box.error == repaired && box.object >= 0 &&
                                        typed.claimant(box.object) == &box);
      if (right) {
        matches.hits.push_back({objects[box.object].label, box.detection.score, 1});
      } else if (box.error != repaired && !box.in_crowd) {
        matches.hits.push_back({box.detection.label, box.detection.score});
      }
    }
    for (int i = 0; i < std::ssize(objects); ++i) {
      if (!likeness.is_to_find(objects[i])) continue;
      if (repaired == ErrorType::kMissed && !typed.found[i] && typed.claimant(i) == nullptr) {
        ++errors;
      } else {
        matches.counts.push_back({.label = objects[i].label, .truths = 1});
      }
    }
  }
  return repairs;
}

}  // namespace nnfuzz
