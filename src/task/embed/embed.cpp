// Any output that is judged by its likeness to a reference, such as a feature vector or a depth
// map. Beside another model, the reference is that one's output for the same input. Alone, it is
// the model's own for the clean image. A prediction's confidence is that similarity.
#include "task/embed/gallery.h"
#include "task/embed/neighbour_metrics.h"
#include "task/embed/neighbour_review.h"
#include "task/embed/value_head.h"
#include "task/mean_metric.h"
#include "task/table.h"
#include "task/value_likeness.h"

namespace nnfuzz {
namespace {

// Cells a side of the maps that a run keeps: a seed's, to compare with, and a finding's, to show.
constexpr int kSideOfReference = 128;
constexpr int kSideOfPicture = 48;

// A figure that follows from each prediction alone.
class PredictionMean : public MeanMetric {
 public:
  using Of = float (*)(const Prediction&);

  PredictionMean(MetricInfo info, Of of, bool compared)
      : MeanMetric(std::move(info), nullptr), of_(of), applies_(compared) {}

  bool applies() const override { return applies_; }

 private:
  void keep(const Measured& input) override {
    MeanMetric::keep(input);
    applies_ = applies_ || input.cells > 0;
    models_ = input.predictions.count;
    for (const Prediction& one : input.predictions.each())
      lowest_ = std::min(lowest_, figures_.emplace_back(of_(one)));
  }
  double figure(size_t place, size_t model) const override {
    return figures_.at(place * models_ + model);
  }
  // A bound allows for the worst that can be, and few models ever give a negative similarity.
  double least_figure() const override { return lowest_ < 0 ? -1 : 0; }
  bool has_classes() const override { return false; }

  Of of_;
  bool applies_;  // a clean image is always like itself
  size_t models_ = 1;
  float lowest_ = 0;
  std::vector<float> figures_;
};

std::shared_ptr<const ValueMap> reduced(const Output& output, int side) {
  const std::shared_ptr<const ValueMap>& values = output.annotation().values;
  // Many channels would make even a small map large.
  constexpr size_t kFewChannels = 4;
  return values ? std::make_shared<const ValueMap>(
                      values->reduced(values->channels() > kFewChannels ? side / 4 : side))
                : nullptr;
}

std::vector<int16_t> direction_in(const Output& output) {
  const std::shared_ptr<const ValueMap>& values = output.annotation().values;
  return values && values->is_vector() ? direction_of(values->values) : std::vector<int16_t>();
}

class Embedding : public Task {
 public:
  using Task::Task;

  Examination test(const TestCase& image, ModelOutputs outputs) const override {
    Examination seen{{.count = static_cast<uint8_t>(outputs.size())}, {.margin = INFINITY}};
    for (size_t i = 0; i < outputs.size(); ++i) {
      const float own = similarity_of(image, outputs, i);
      seen.predictions.all[i] = {0, own, std::fabs(margin_at(own)),
                                 !outputs[i].finite() ? Status::kNonFinite
                                 : margin_at(own) < 0 ? Status::kChanged
                                                      : Status::kLabel};
      if (i < tested(outputs)) seen.result.margin = std::min(seen.result.margin, margin_at(own));
      if (image.match) seen.matches.push_back({.direction = direction_in(outputs[i])});
    }
    const bool finite =
        std::ranges::all_of(seen.predictions.each().first(tested(outputs)), &Prediction::finite);
    seen.result.passes = finite && seen.result.margin >= 0;
    if (seen.result.passes || (trusted() > 0 && !outputs[1].finite())) return seen;
    const FindingKind kind = !finite                               ? FindingKind::kNonFinite
                             : failure() == Failure::kDisagreement ? FindingKind::kDisagreement
                                                                   : FindingKind::kChanged;
    seen.result = {kind, false, finite ? seen.result.margin : -INFINITY};
    seen.doubtful = !finite || seen.result.margin > -kDoubtfulMargin;
    seen.mistake = {kind, 0, seen.predictions};
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto values = reduced(outputs[i], kSideOfPicture);
      seen.mistake->outputs.push_back(
          {.values = values && !values->is_vector() ? values : nullptr});
    }
    return seen;
  }

  bool gives(int32_t answer, const Seed* seed, const Finding& finding,
             Output output) const override {
    const float own = beside_seed(*seed, finding.recipe, output, 0);
    return output.finite() && (margin_at(own) >= 0) == (answer == finding.right_answer());
  }

  MetricList metrics() const override {
    const bool check = failure() == Failure::kRegression;
    MetricList all = neighbour_metrics(check, min_similarity() <= 0);
    const std::shared_ptr<Metric> mean = std::make_shared<PredictionMean>(
        MetricInfo{.key = "similarity", .title = "similarity", .judged = !check, .shown = true},
        [](const Prediction& one) { return one.confidence; }, check);
    const std::shared_ptr<Metric> unchanged = std::make_shared<PredictionMean>(
        MetricInfo{.key = "unchanged",
                   .title = "unchanged",
                   .meaning = fmt::format("An input is unchanged while its similarity to the "
                                          "baseline's is at least {:g} (--min-similarity)",
                                          min_similarity()),
                   .shown = true},
        [](const Prediction& one) { return one.status == Status::kLabel ? 1.0F : 0.0F; }, check);
    all.insert(all.begin(), {check ? unchanged : mean, check ? mean : unchanged});
    return all;
  }

  Review review(const Annotation& truth, Output output) const override {
    Review review{.direction = direction_in(output)};
    for (const int32_t label : classes_of(truth)) review.pairings.push_back({label});
    return review;
  }
  void review_together(std::span<Review* const> reviews) const override {
    review_by_neighbours(reviews);
  }

  std::vector<FindingKind> finding_kinds() const override {
    std::vector<FindingKind> kinds = Task::finding_kinds();
    kinds.push_back(FindingKind::kChanged);
    return kinds;
  }

 private:
  // It is 1 for an output that equals its reference.
  float margin_at(float similarity) const {
    constexpr float kRounding = 1e-6F;
    return (similarity + kRounding - min_similarity()) / (1 + kRounding - min_similarity());
  }

  bool prepare(Seed& seed, ModelOutputs outputs) const override {
    seed.outputs.clear();
    for (size_t i = 0; i < outputs.size(); ++i)
      seed.outputs.push_back({.values = reduced(outputs[i], kSideOfReference)});
    const std::shared_ptr<const ValueMap>& own = outputs[trusted()].annotation().values;
    // An output that is the same throughout says nothing of the image.
    return own && std::ranges::count(own->values, own->values[0]) < std::ssize(own->values);
  }

  static float beside_seed(const Seed& seed, const Recipe& recipe, Output output, size_t model) {
    const auto values = reduced(output, kSideOfReference);
    const auto& reference = seed.outputs.at(model).values;
    return values && reference ? similarity(*values, *reference, seed.truth.annotation.frame,
                                            Motion(recipe, output.batch->shape))
                               : 0;
  }

  float similarity_of(const TestCase& image, ModelOutputs outputs, size_t model) const {
    if (failure() == Failure::kWrongLabel)
      return beside_seed(*image.seed, *image.recipe, outputs[model], model);
    const auto& values = outputs[model].annotation().values;
    const auto& reference = outputs[trusted()].annotation().values;
    if (!values || !reference) return 0;
    return model == trusted() ? 1
                              : similarity(*values, *reference, image.seed->truth.annotation.frame);
  }
};

}  // namespace

namespace tasks {
TaskInfo embed() {
  return {.name = "embed",
          .parts = {.tags = true, .values = true},
          .words = {.model = "an embedder",
                    .usable = "gives a usable output for {} of {}",
                    .set_aside = "whose output is the same throughout",
                    .counts = "A seed breaks when the output's similarity falls under the limit.",
                    .legend = "Percentages are the similarity to the reference. A finding is valid "
                              "if a person would say that it shows the same as its seed.",
                    .credit = "recall at 1"},
          .find_head = find_value_head,
          .make = make_as<Embedding>,
          .decoders = value_head_names()};
}
}  // namespace tasks

}  // namespace nnfuzz
