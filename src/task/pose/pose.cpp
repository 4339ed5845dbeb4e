// Pose estimation: a detector that gives each object key points.
#include "task/detect/figure_task.h"
#include "task/pose/point_readers.h"
#include "task/reported_metrics.h"

namespace nnfuzz {
namespace {

// How far people's own labels of each point stray, over the object's size. They are COCO's for its
// 17 points, and otherwise Ultralytics' default.
float sigma_of(size_t point, size_t points) {
  // The nose, and then each pair: eyes, ears, shoulders, elbows, wrists, hips, knees and ankles.
  constexpr std::array kCoco{0.026F, 0.025F, 0.035F, 0.079F, 0.072F,
                             0.062F, 0.107F, 0.087F, 0.089F};
  return points == kCocoPoints ? kCoco.at((point + 1) / 2) : 1 / static_cast<float>(points);
}

// COCO's object key point similarity (OKS).
class PointSimilarity : public Likeness {
 public:
  bool can_judge(const Object& truth) const override {
    return truth.figure && truth.figure->labelled_points() > 0;
  }

  float of(const Object& detection, const Object& truth) const override {
    if (!detection.figure) return 0;
    const std::vector<KeyPoint>& points = detection.figure->points;
    const bool ignored = ignores(truth);
    if (!ignored && truth.figure->points.size() != points.size()) return 0;
    const float area = truth.figure ? truth.figure->area : kUsualFill * truth.box.area();
    const float stretch = truth.figure ? truth.figure->stretch : 1;
    double sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < points.size(); ++i) {
      if (!ignored && truth.figure->points[i].seen <= 0) continue;
      const Point at = points[i].at;
      const Point right = ignored ? nearest_around(truth.box, at) : truth.figure->points[i].at;
      const double squared =
          std::pow(at.x - right.x, 2) / stretch + std::pow(at.y - right.y, 2) * stretch;
      sum += std::exp(-squared / (8 * std::pow(sigma_of(i, points.size()), 2) * (area + 1e-9)));
      ++count;
    }
    return static_cast<float>(ratio(sum, count));
  }

 private:
  // Without labelled points, any place counts that is within the box's own size of it.
  static Point nearest_around(const Box& box, Point at) {
    return {std::clamp(at.x, box.x1 - box.width(), box.x1 + 2 * box.width()),
            std::clamp(at.y, box.y1 - box.height(), box.y1 + 2 * box.height())};
  }
};

// For each object that is found: its points, and those whose score says rightly whether they are
// labelled. Applications show a point by that score, which the OKS leaves out.
MatchStats match_point_scores(const std::vector<Object>& truths, const std::vector<Object>& found) {
  MatchStats stats;
  std::vector<bool> taken(truths.size());
  for (const Object& one : found) {
    const int match = best_match(one, truths, taken, 0.5F);
    if (match < 0 || !PointSimilarity().is_to_find(truths[match]) || !one.figure) continue;
    taken[match] = true;
    const std::vector<KeyPoint>& labels = truths[match].figure->points;
    const std::vector<KeyPoint>& points = one.figure->points;
    MatchStats::Count& count = stats.counts.emplace_back(one.label, 0, labels.size());
    for (size_t i = 0; i < std::min(labels.size(), points.size()); ++i)
      count.found += (labels[i].seen > 0) == (points[i].seen >= kSurePoint) ? 1 : 0;
  }
  return stats;
}

class PoseEstimation : public FigureTask {
 public:
  explicit PoseEstimation(const TaskSettings& settings)
      : FigureTask(settings, {"keypoint", "point", FindingKind::kWrongPose, 20}) {}

  MetricList metrics() const override {
    MetricList all = FigureTask::metrics();
    all.push_back(found_share(
        {.key = "point_scores",
         .title = "point score",
         .meaning =
             "A point's score is right if it reaches 0.5 just where the labels have that point"},
        [](const MatchStats& matches) {
          return matches.figures.size() > 1 ? matches.figures[1] : MatchStats();
        }));
    return all;
  }

 private:
  MatchStats match(const Annotation& truth, const Annotation& output) const override {
    MatchStats matches = FigureTask::match(truth, output);
    matches.figures.push_back(match_point_scores(
        truth.boxes,
        clipped(suppress(output.boxes, score_threshold(), output.most_overlap), truth.frame)));
    return matches;
  }

  std::unique_ptr<Likeness> likeness(float /*least*/) const override {
    return std::make_unique<PointSimilarity>();
  }

  bool is_telling(const Object& truth) const override {
    constexpr size_t kFewestPoints = 4;
    return truth.figure->labelled_points() >= std::min(truth.figure->points.size(), kFewestPoints);
  }

  // A model guesses at the points that it cannot see, so only those it is sure of become labels.
  void make_pseudo_labels(Annotation& output) const override {
    Detection::make_pseudo_labels(output);
    for (Object& one : output.boxes) {
      if (!one.figure) continue;
      Figure labels{.points = one.figure->points, .area = kUsualFill * one.box.area()};
      for (KeyPoint& point : labels.points) point.seen = point.seen >= kSurePoint ? 2 : 0;
      one.figure = std::make_shared<const Figure>(std::move(labels));
    }
  }
};

}  // namespace

namespace tasks {
TaskInfo pose() {
  TaskWords words = target_words(
      "a pose model", "object",
      "Green skeletons and boxes are the model's, and any blue ones the other model's. The "
      "object's own are amber in the seed and red in the finding, which is valid if a person would "
      "still see its pose. Points on the left side of the body are white. The percentage of a "
      "wrong pose is its OKS.");
  words.figure = "pose";
  return {.name = "pose",
          .parts = {.boxes = true, .points = true},
          .words = words,
          .find_head = [](const HeadClues& clues) { return head_with_figures(clues, find_points); },
          .make = make_as<PoseEstimation>,
          .score_threshold = 0.25,
          .base = "detect"};
}
}  // namespace tasks

}  // namespace nnfuzz
