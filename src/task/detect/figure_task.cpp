#include "task/detect/figure_task.h"

#include "image/figure.h"
#include "task/detect/average_precision.h"

namespace nnfuzz {
namespace {

// Beside the IoU threshold: a figure is plainly right this far above it, and plainly wrong as far
// below it.
constexpr float kPlainStep = 0.1F;
// In a seed, it has to be this far above it.
constexpr float kSureStep = 0.2F;

}  // namespace

MetricList FigureTask::metrics() const {
  MetricList all = Detection::metrics();
  const MetricInfo main{traits_.key + "_map", traits_.title + " mAP", traits_.key + "_ap"};
  all.insert(all.begin(), {std::make_shared<AveragePrecision>(MatchStats::kThresholds, main, true),
                           repair_metric()});
  return all;
}

std::shared_ptr<Metric> FigureTask::repair_metric() const {
  return std::make_shared<AveragePrecision>(
      1, MetricInfo{traits_.key + "_map50", traits_.title + " mAP50", "", false}, true);
}

Review FigureTask::review(const Annotation& truth, Output output) const {
  Review review = review_by(*likeness(0.1F), truth, output.annotation());
  for (Repair& repair : review.repairs) repair.matches = {.figures = {repair.matches}};
  return review;
}

std::vector<FindingKind> FigureTask::finding_kinds() const {
  std::vector<FindingKind> kinds = Detection::finding_kinds();
  kinds.push_back(traits_.failure);
  return kinds;
}

// A model that gives only boxes has mended no mask or pose.
bool FigureTask::gives(int32_t answer, const Seed* seed, const Finding& finding,
                       Output output) const {
  const auto has_figure = [](const Object& one) { return one.figure != nullptr; };
  return (finding.kind != traits_.failure ||
          std::ranges::any_of(output.annotation().boxes, has_figure)) &&
         Detection::gives(answer, seed, finding, output);
}

Annotation FigureTask::reported(const Annotation& output, bool faint) const {
  Annotation kept = Detection::reported(output, faint);
  for (Object& one : kept.boxes) one = with_mask_drawn(std::move(one), Box::everywhere());
  return kept;
}

std::optional<float> FigureTask::fit_of(const Target& target, const Annotation& truth,
                                        const Annotation& output) const {
  const auto label = std::ranges::find_if(truth.boxes, [&](const Object& one) {
    return one.label == target.label && one.box == target.box;
  });
  const std::unique_ptr<Likeness> by = likeness(0);
  if (label == truth.boxes.end() || by->ignores(*label) || !is_telling(*label)) return std::nullopt;
  std::vector<Object> near;
  for (const Object& one : output.boxes) {
    if (one.figure && may_be(one, target)) near.emplace_back(one).minor = false;
  }
  std::optional<float> best;
  for (const Object& one :
       clipped(suppress(near, score_threshold(), output.most_overlap), truth.frame))
    best = std::max(best.value_or(0), by->of(one, *label));
  return best;
}

std::vector<Target> FigureTask::targets(const Annotation& truth, const Annotation& output) const {
  std::vector<Target> all = Detection::targets(truth, output);
  const float least = std::min(iou_threshold() + kSureStep, (1 + iou_threshold()) / 2);
  std::erase_if(all,
                [&](const Target& one) { return fit_of(one, truth, output).value_or(1) < least; });
  return all;
}

TargetResult FigureTask::read(const Target& target, const WarpedTruth& warped,
                              const Annotation& output) const {
  const TargetResult of_box = Detection::read(target, warped, output);
  if (target.absent || of_box.signed_score < 0) return of_box;
  const std::optional<float> fit = fit_of(target, warped.truth, output);
  if (!fit) return of_box;
  const float signed_score = (*fit - iou_threshold()) / kPlainStep;
  if (signed_score < 0) return {signed_score, target.label, *fit, traits_.failure};
  return {std::min(signed_score, of_box.signed_score), target.label, of_box.confidence};
}

MatchStats FigureTask::match(const Annotation& truth, const Annotation& output) const {
  std::vector<Object> ranked;
  std::map<int32_t, size_t> of_class;
  for (Object& one : ranked_boxes(output, truth.frame)) {
    if (++of_class[one.label] <= traits_.most_ranked) ranked.push_back(std::move(one));
  }
  MatchStats matches = Detection::match(truth, output);
  matches.figures = {match_boxes(truth, ranked, score_threshold(), *likeness(0.5F))};
  return matches;
}

}  // namespace nnfuzz
