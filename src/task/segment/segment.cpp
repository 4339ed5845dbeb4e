// Semantic segmentation: a class for each pixel. A target is the region of one class.
#include <nlohmann/json.hpp>

#include "task/pooled_metric.h"
#include "task/reported_metrics.h"
#include "task/segment/mask_head.h"
#include "task/segment/mask_review.h"
#include "task/target_task.h"

namespace nnfuzz {
namespace {

// A region is kept while its IoU has dropped by less than the first, and lost past the second.
constexpr float kSmallDrop = 0.1F;
constexpr float kLargeDrop = 0.25F;
constexpr float kLeastShareOfImage = 0.01F;

// Pixels by class, of those that count.
struct Overlaps {
  Overlaps(const Annotation& truth, const Annotation& output) {
    for (size_t i = 0; i < std::min(truth.mask.size(), output.mask.size()); ++i) {
      const uint8_t label = truth.mask[i];
      if (label == kNoClass) continue;
      ++truths[label];
      ++predicted[output.mask[i]];
      both[label] += output.mask[i] == label ? 1 : 0;
    }
  }
  float iou(int label) const {
    return both[label] == 0
               ? 0
               : static_cast<float>(both[label]) /
                     static_cast<float>(truths[label] + predicted[label] - both[label]);
  }

  std::array<uint32_t, 256> truths{}, predicted{}, both{};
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

class MeanIou : public PooledMetric {
 public:
  MeanIou() : PooledMetric("mean_iou", "mean IoU", "iou") {}

 private:
  Resampled score(const ClassSample& pixels) const override {
    return combined(
        [](double truths, double found, double predicted) {
          return truths > 0 ? found / (truths + predicted - found) : NAN;
        },
        pixels.truths, pixels.found, pixels.predicted);
  }
  Bias bias_of_one_image() const override { return {.either_way = 0.25}; }
  bool is_background(int32_t label) const override { return label == 0; }
};

// A model reports a class in an image if it gives it more than a few stray pixels.
MatchStats reported_regions(const MatchStats& matches) {
  constexpr double kLeastShare = 0.001;
  double pixels = 0;
  for (const MatchStats::Count& count : matches.counts) pixels += count.truths;
  MatchStats regions;
  for (const MatchStats::Count& count : matches.counts) {
    const bool reported = count.predicted > kLeastShare * pixels;
    if (reported || count.truths > 0)
      regions.counts.push_back({count.label, 0, std::min(count.truths, 1U), 0, reported ? 1U : 0U});
  }
  return regions;
}

class Segmentation : public TargetTask {
 public:
  using TargetTask::TargetTask;

  MetricList metrics() const override {
    return {std::make_shared<MeanIou>(), specificity(reported_regions)};
  }

  Review review(const Annotation& truth, Output output) const override {
    return review_mask(truth.mask, output.annotation().mask, output.batch->shape);
  }

  void extend_inspection(const Head& head, Json& json) const override {
    Json by_number = Json::array_t(head.open_classes ? 0 : head.classes);
    for (const Json& one : json["by_class"]) by_number[one["class"].get<size_t>()] = one["iou"];
    json["iou"] = by_number;
  }

 private:
  // Class 0 is the background.
  std::vector<Target> targets(const Annotation& truth, const Annotation& output) const override {
    const Overlaps pixels(truth, output);
    std::vector<Target> all;
    for (int label = 1; label < kNoClass; ++label) {
      const auto area = static_cast<float>(pixels.truths[label]);
      if (area < kLeastShareOfImage * truth.frame.area() || pixels.iou(label) < iou_threshold())
        continue;
      all.push_back({.label = label,
                     .clean = pixels.iou(label),
                     .size = size_class(area * truth.pixel_area)});
    }
    return all;
  }

  std::optional<Target> follow(const Target& target, const WarpedTruth& warped) const override {
    constexpr int kStride = 3;
    const Shape shape = warped.motion.shape();
    const std::vector<uint8_t>& mask = warped.seed->truth.annotation.mask;
    float points = 0;
    float shown = 0;
    for (int y = 0; y < shape.height && !warped.motion.is_still(); y += kStride) {
      for (int x = 0; x < shape.width; x += kStride) {
        if (mask.at(static_cast<size_t>(y) * shape.width + x) != target.label) continue;
        points += 1;
        shown += warped.motion.keeps({x + 0.5F, y + 0.5F}) ? 1 : 0;
      }
    }
    Target moved = target;
    moved.box = bounds_of(warped.truth.mask, target.label, shape);
    return shown >= kLeastShown * points && moved.box.area() > 0 ? std::optional(moved)
                                                                 : std::nullopt;
  }

  TargetResult read(const Target& target, const WarpedTruth& warped,
                    const Annotation& output) const override {
    std::array<uint32_t, 256> taken_for{};
    uint32_t truths = 0;
    uint32_t gained = 0;
    for (size_t i = 0; i < std::min(output.mask.size(), warped.truth.mask.size()); ++i) {
      const uint8_t label = warped.truth.mask[i];
      if (label == target.label) {
        ++truths;
        ++taken_for[output.mask[i]];
      } else if (label != kNoClass && output.mask[i] == target.label) {
        ++gained;
      }
    }
    const uint32_t both = std::exchange(taken_for[target.label], 0);
    const float overlap =
        static_cast<float>(both) / static_cast<float>(std::max(truths + gained, 1U));
    const float signed_score =
        1 - 2 * (target.clean - overlap - kSmallDrop) / (kLargeDrop - kSmallDrop);
    if (signed_score >= 0 || gained > truths - both)
      return {signed_score, target.label, overlap, FindingKind::kPhantom};
    const auto other =
        static_cast<int32_t>(std::ranges::max_element(taken_for) - taken_for.begin());
    return other == 0 ? TargetResult{signed_score, std::nullopt, overlap}
                      : TargetResult{signed_score, other, overlap, FindingKind::kMisclassified};
  }

  MatchStats match(const Annotation& truth, const Annotation& output) const override {
    // An output that is not finite has no mask, and finds nothing.
    const Overlaps pixels(truth, output.mask.empty()
                                     ? Annotation{.mask = std::vector(truth.mask.size(), kNoClass)}
                                     : output);
    MatchStats stats;
    for (int label = 0; label < kNoClass; ++label) {
      if (pixels.truths[label] + pixels.predicted[label] == 0) continue;
      stats.counts.push_back(
          {label, size_class(static_cast<float>(pixels.truths[label]) * truth.pixel_area),
           pixels.truths[label], pixels.both[label], pixels.predicted[label]});
    }
    return stats;
  }
};

}  // namespace

namespace tasks {
TaskInfo segment() {
  TaskWords words = target_words(
      "a segmenter", "region",
      "Green is the part of the region that the model has right; amber in the seed, and "
      "red in the finding, is where it is wrong. Percentages are the region's IoU.");
  words.credit = "IoU where labelled";
  words.mistake = "large wrong region";
  words.cell = "pixel";
  return {"segment", {.mask = true}, words, find_mask_head, make_as<Segmentation>, 0.5, {"mask"}};
}
}  // namespace tasks

}  // namespace nnfuzz
