#include "verdict/metrics.h"

namespace nnfuzz {

Metrics::Metrics(RunSettings settings, bool all)
    : settings_(std::move(settings)),
      task_(make_task(settings_.model.spec, settings_.kind->failure)),
      metrics_(task_->metrics()) {
  std::erase_if(metrics_, [all](const auto& metric) { return !all && !metric->info().judged; });
}

Metrics::Metrics(const RunStore& store, const std::function<void(const Observation&)>& visit)
    : Metrics(store.settings()) {
  store.each_image([&](const Seed& image, std::span<const Observation> inputs) {
    update(image);
    for (const Observation& input : inputs) {
      update(image, input);
      if (visit) visit(input);
    }
  });
}

void Metrics::update(const Seed& image) {
  ++images_.given;
  images_.tried = images_.used += image.used ? 1 : 0;
  images_.lost += task_->is_lost(image) ? 1 : 0;
  non_finite_ += std::ranges::all_of(image.predictions.each(), &Prediction::finite) ? 0 : 1;
  answers_.push_back(
      image.predictions.all[settings_.kind->failure == Failure::kRegression ? 1 : 0].code());
  for (const auto& metric : metrics_)
    metric->update(
        {image, kCleanImages, image.predictions, image.matches, settings_.sweep.cells()});
}

void Metrics::update(const Seed& image, const Observation& input) {
  const Slice cell{input.transform->id, static_cast<int>(std::lround(100 * input.strength))};
  for (const auto& metric : metrics_)
    metric->update({image, cell, input.predictions, input.matches, settings_.sweep.cells()});
}

Evidence Metrics::completed(Evidence evidence) const {
  evidence.seeds = images_;
  evidence.non_finite_seeds = non_finite_;
  const bool alike = is_one_answer(answers_);
  evidence.flat_images = evidence.flat_images && alike;
  evidence.one_answer = alike && !settings_.labelled && task_of(settings_.model.spec).parts.label;
  return evidence;
}

}  // namespace nnfuzz
