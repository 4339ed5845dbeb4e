#include "task/divergence.h"

#include <numeric>

#include "image/figure.h"
#include "task/detect/box_matching.h"
#include "task/value_likeness.h"

namespace nnfuzz {
namespace {

// From 0 to 1, for two objects that are drawn on one lattice; 1 unless both have figures.
double figure_kernel(const Object& a, const Object& b) {
  if (!a.figure || !b.figure) return 1;
  if (const auto &ours = a.figure->silhouette, &theirs = b.figure->silhouette; ours && theirs) {
    const int64_t both = shared_cells(*ours, theirs->redrawn(ours->lattice, Box::everywhere()));
    const double either = ours->area() + theirs->area();
    const double area = static_cast<double>(both) * ours->lattice.across * ours->lattice.down;
    return either > 0 ? area / (either - area) : 1;
  }
  // A point may stray by about a tenth of the object's side, as in COCO's measure.
  const double spread = (a.box.area() + b.box.area()) / 100;
  const size_t count = std::min(a.figure->points.size(), b.figure->points.size());
  double sum = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto [from, our_score] = a.figure->points[i];
    const auto [to, their_score] = b.figure->points[i];
    sum += std::exp(-(std::pow(from.x - to.x, 2) + std::pow(from.y - to.y, 2)) / spread -
                    2 * std::pow(our_score - their_score, 2));
  }
  return count > 0 ? sum / static_cast<double>(count) : 1;
}

// An inner product of two sets of boxes, since IoU is a kernel.
double likeness(const std::vector<Object>& ours, const std::vector<Object>& theirs) {
  double sum = 0;
  for (const Object& a : ours) {
    for (const Object& b : theirs) {
      if (const float overlap = a.label == b.label ? iou(a.box, b.box) : 0; overlap > 0)
        sum += a.score * b.score * overlap * figure_kernel(a, b);
    }
  }
  return sum;
}

}  // namespace

PredictionBatch read_essentials(const Head& head, std::span<const std::vector<float>> values,
                                Shape image, float threshold) {
  PredictionBatch output{.shape = image, .width = head.width, .classes = head.classes};
  output.resize(1);
  head.read(ImageValues(values.begin(), values.end()), output, 0);
  for (Annotation& found : output.annotations) {
    found.boxes = suppress(found.boxes, threshold / 5, found.most_overlap);
    for (Object& one : found.boxes) one = with_mask_drawn(std::move(one), Box::whole(image));
  }
  return output;
}

double divergence(const Annotation& a, const Annotation& b) {
  // As between two vectors of length 1.
  if (a.values && b.values) return 2 * (1 - similarity(*a.values, *b.values));
  if (a.values || b.values) return 1;
  double sum = std::max(
      likeness(a.boxes, a.boxes) + likeness(b.boxes, b.boxes) - 2 * likeness(a.boxes, b.boxes),
      0.0);
  for (size_t i = 0; i < std::max(a.tags.size(), b.tags.size()); ++i)
    sum += std::pow(
        (i < a.tags.size() ? a.tags[i].score : 0) - (i < b.tags.size() ? b.tags[i].score : 0), 2);
  const size_t pixels = std::max(a.mask.size(), b.mask.size());
  size_t differing = 0;
  for (size_t i = 0; i < pixels; ++i)
    differing += (i < a.mask.size() ? a.mask[i] : 0) != (i < b.mask.size() ? b.mask[i] : 0) ? 1 : 0;
  return sum + static_cast<double>(differing) / static_cast<double>(std::max<size_t>(pixels, 1));
}

std::vector<double> probabilities(std::span<const float> logits) {
  const double most = std::ranges::max(logits);
  std::vector<double> all(logits.size());
  std::ranges::transform(logits, all.begin(),
                         [most](float logit) { return std::exp(logit - most); });
  const double sum = std::reduce(all.begin(), all.end());
  for (double& one : all) one /= sum;
  return all;
}

void Divergence::note(Output output) {
  // What a head makes of a probability of zero.
  const float vanished = std::log(std::numeric_limits<float>::denorm_min());
  if (!output.finite() || std::ranges::count(output.scores(), vanished) == 0) return;
  for (const float logit : output.scores()) {
    if (logit > vanished) least_ = std::min<double>(least_, std::exp(double{logit}));
  }
}

std::vector<float> Divergence::centred(std::span<const float> logits) const {
  constexpr double kHighestFloor = 1.0 / 64;
  std::vector<float> all(logits.begin(), logits.end());
  if (std::isfinite(least_)) {
    std::ranges::transform(probabilities(logits), all.begin(), [&](double probability) {
      return static_cast<float>(std::log(probability + std::min(4 * least_, kHighestFloor)));
    });
  }
  // A class that the model lacks is as unlikely as any that it has.
  float lowest = INFINITY;
  for (const float value : all) lowest = std::isfinite(value) ? std::min(lowest, value) : lowest;
  for (float& value : all) value = std::max(value, lowest);
  const auto mean = static_cast<float>(std::reduce(all.begin(), all.end(), 0.0) /
                                       static_cast<double>(all.size()));
  for (float& value : all) value -= mean;
  return all;
}

double Divergence::between(Output a, Output b) const {
  if (!a.finite() || !b.finite()) return INFINITY;
  if (a.batch->width == 0) return divergence(a.annotation(), b.annotation());
  const std::vector<float> ours = centred(a.scores());
  const std::vector<float> theirs = centred(b.scores());
  double sum = 0;
  for (size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i)
    sum += std::pow(double{ours[i]} - theirs[i], 2);
  return sum;
}

double Divergence::size(Output output) const {
  if (!output.finite()) return 0;
  if (output.batch->width == 0) return divergence(output.annotation(), {});
  double sum = 0;
  for (const double value : centred(output.scores())) sum += value * value;
  return sum;
}

}  // namespace nnfuzz
