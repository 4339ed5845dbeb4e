// Instance segmentation: a detector that gives each object a mask.
#include "task/detect/figure_task.h"
#include "task/instances/mask_readers.h"

namespace nnfuzz {
namespace {

// The IoU of two masks, on the label's lattice. A detection's mask ends at its box.
class MaskOverlap : public Likeness {
 public:
  explicit MaskOverlap(float least) : least_(least) {}

  bool can_judge(const Object& truth) const override {
    return truth.figure && truth.figure->silhouette && !truth.figure->silhouette->runs.empty();
  }

  float of(const Object& detection, const Object& truth) const override {
    if (!can_judge(truth)) return Likeness::of(detection, truth);
    if (!detection.figure || detection.box.within(truth.box).area() == 0) return 0;
    const auto [known, fresh] = known_.try_emplace({detection.figure.get(), truth.figure.get()});
    if (fresh && truth.figure->silhouette)
      known->second = measure(detection, *truth.figure->silhouette, truth.minor);
    return known->second;
  }

 private:
  float measure(const Object& detection, const Silhouette& truth, bool crowd) const {
    const CellRange near(truth.lattice, detection.box.within(truth.bounds()));
    const int64_t labelled = truth.cells();
    const int64_t most_shared = int64_t{near.right - near.left} * (near.bottom - near.top);
    if (!crowd && ratio(most_shared, labelled) < least_) return 0;
    const Silhouette drawn = detection.figure->drawn(truth.lattice, detection.box);
    const int64_t both = shared_cells(drawn, truth);
    return static_cast<float>(ratio(both, drawn.cells() + (crowd ? 0 : labelled - both)));
  }

  float least_;
  mutable std::map<std::pair<const Figure*, const Figure*>, float> known_;
};

class InstanceSegmentation : public FigureTask {
 public:
  explicit InstanceSegmentation(const TaskSettings& settings)
      : FigureTask(settings, {"mask", "mask", FindingKind::kBrokenMask, 100}) {}

 private:
  std::unique_ptr<Likeness> likeness(float least) const override {
    return std::make_unique<MaskOverlap>(least);
  }
};

}  // namespace

namespace tasks {
TaskInfo instances() {
  TaskWords words = target_words(
      "an instance segmenter", "object",
      "Green masks and boxes are the model's, and any blue ones the other model's. The object's "
      "outline and box are amber in the seed and red in the finding, which is valid if a person "
      "would still see what is there. The percentage of a broken mask is its IoU.");
  words.figure = "mask";
  return {.name = "instances",
          .parts = {.boxes = true, .outlines = true},
          .words = words,
          .find_head = [](const HeadClues& clues) { return head_with_figures(clues, find_masks); },
          .make = make_as<InstanceSegmentation>,
          .score_threshold = 0.25,
          .base = "detect"};
}
}  // namespace tasks

}  // namespace nnfuzz
