#include "verdict/metrics.h"

#include "base/hash.h"
#include "image/value_map.h"
#include "verdict/label_list.h"

namespace nnfuzz {
namespace {

// The same for outputs that are equal.
int32_t answer_in_values(const Seed& image, size_t model) {
  if (model >= image.outputs.size() || !image.outputs[model].values)
    return static_cast<int32_t>(image.row);
  const std::vector<float>& values = image.outputs[model].values->values;
  return static_cast<int32_t>(hash_bytes(
      {reinterpret_cast<const uint8_t*>(values.data()), std::span(values).size_bytes()}));
}

}  // namespace

Metrics::Metrics(RunSettings settings, bool all)
    : settings_(std::move(settings)),
      task_(make_task(settings_.model.spec, settings_.kind->failure,
                      settings_.sweep.few_labels && !settings_.labelled)),
      metrics_(task_->metrics()) {
  const Metric* first = metrics_[0].get();
  const std::vector<std::string> unmeasured = settings_.unmeasured();
  std::erase_if(metrics_, [&](const auto& metric) {
    const MetricInfo& info = metric->info();
    const bool wanted = all || info.shown || (info.judged && settings_.kind == &kCheckRun);
    return metric.get() != first && (!wanted || std::ranges::count(unmeasured, info.key) > 0);
  });
}

Metrics::Metrics(const RunStore& store, const std::function<void(const Observation&)>& visit)
    : Metrics(store.settings()) {
  if (settings_.sweep.few_labels && settings_.labelled) weights_ = label_weights(store);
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
  labelled_ += image.truth.labelled ? 1 : 0;
  disputed_ +=
      !image.truth.labelled && image.predictions.main().code() != image.predictions.dissent().code()
          ? 1
          : 0;
  images_.tried = images_.used += image.used ? 1 : 0;
  images_.lost += task_->is_lost(image) ? 1 : 0;
  const size_t model = settings_.kind == &kCheckRun ? 1 : 0;
  const Prediction& trusted = image.predictions.all[model];
  const bool finite = settings_.kind == &kCheckRun
                          ? trusted.finite()
                          : std::ranges::all_of(image.predictions.each(), &Prediction::finite);
  non_finite_seeds_ += finite ? 0 : 1;
  answers_.push_back(settings_.classless ? answer_in_values(image, model) : trusted.code());
  measure({image, kCleanImages, image.predictions, image.matches, settings_.sweep.cells(),
           settings_.kind->swept});
}

void Metrics::update(const Seed& image, const Observation& input) {
  const Slice cell{input.transform->id, static_cast<int>(std::lround(100 * input.strength))};
  measure({image, cell, input.predictions, input.matches, settings_.sweep.cells()});
}

void Metrics::measure(Measured input) {
  if (!weights_.empty()) input.weight = weights_.at(input.image.row);
  for (const auto& metric : metrics_) metric->update(input);
  const uint64_t in_baseline = input.predictions.all[1].finite() ? 0 : 1;
  if (input.predictions.main().finite()) {
    non_finite_.baseline_alone += in_baseline;
    return;
  }
  ++non_finite_.inputs;
  non_finite_.baseline_too += in_baseline;
  non_finite_.conditions.insert(input.cell.condition);
}

MetricList Metrics::each() const {
  MetricList some = metrics_;
  std::erase_if(some, [](const auto& metric) { return !metric->applies(); });
  return some;
}

Evidence Metrics::completed(Evidence evidence) const {
  evidence.seeds = images_;
  evidence.labelled = labelled_;
  evidence.disputed = disputed_;
  evidence.copies = main().copies();
  evidence.non_finite_seeds = non_finite_seeds_;
  evidence.non_finite = non_finite_;
  const bool alike = is_one_answer(answers_);
  evidence.flat_images = evidence.flat_images && alike;
  evidence.one_answer =
      alike &&
      (settings_.classless || (!settings_.labelled && task_of(settings_.model.spec).parts.label));
  return evidence;
}

}  // namespace nnfuzz
