#include "report/sweep_rates.h"

#include <algorithm>

#include "transform/conditions.h"

namespace nnfuzz {
namespace {

// AlexNet's percent right on ImageNet-C, over the five severities, as RobustBench measured it.
constexpr std::pair<std::string_view, double> kAlexNet[] = {
    {"gaussian_noise", 11.8},
    {"shot_noise", 11.2},
    {"impulse_noise", 8.3},
    {"defocus_blur", 17.8},
    {"glass_blur", 16.9},
    {"motion_blur", 21.3},
    {"zoom_blur", 20.4},
    {"snow", 13.2},
    {"frost", 16.9},
    {"fog", 17.6},
    {"brightness", 44.2},
    {"contrast", 14.6},
    {"elastic_transform", 35.2},
    {"pixelate", 28.1},
    {"jpeg_compression", 39.3},
};

// Hendrycks and Dietterich's mean corruption error. Severities 1, 3 and 5 may stand in for all.
std::optional<double> mean_corruption_error(const RunSettings& settings,
                                            const std::vector<ConditionRates>& conditions) {
  const std::vector<int>& levels = settings.sweep.severities;
  const bool spans =
      levels == std::vector{100, 200, 300, 400, 500} || levels == std::vector{100, 300, 500};
  const bool labelled = settings.labelled && task_of(settings.model.spec).parts.label;
  if (!spans || !labelled || (settings.classes != 1000 && settings.classes != 1001)) return {};
  double sum = 0;
  for (const auto& [name, alexnet] : kAlexNet) {
    const auto own =
        std::ranges::find(conditions, find_condition(name), &ConditionRates::condition);
    if (own == conditions.end()) return {};
    for (const auto& [severity, accuracy] : own->severities) {
      if (accuracy.images == 0) return {};
      sum += (1 - accuracy.value) / (1 - alexnet / 100);
    }
  }
  return sum / static_cast<double>(std::size(kAlexNet) * levels.size());
}

void add_severities(const Metrics& metrics, size_t model, ConditionRates& rates) {
  bool holds = true;
  for (const int severity : metrics.settings().sweep.severities) {
    const auto figure = [&](bool clean) {
      return metrics.main().value(model, {rates.condition->id, severity, clean}).all;
    };
    const Estimate accuracy = figure(false).estimate();
    rates.severities.push_back({severity / 100.0, accuracy});
    holds = holds && accuracy.value > 0 &&
            accuracy.value >= kHoldingShare * figure(true).value() - 1e-12;
    if (holds) rates.holds_until = severity / 100.0;
  }
}

}  // namespace

SweepRates sweep_rates(const Metrics& metrics, size_t model) {
  const Metric& metric = metrics.main();
  const MetricValue clean = metric.value(model, kCleanImages);
  MetricValue all = metric.value(model, kAllConditions);
  SweepRates rates{.clean = clean.all.estimate(),
                   .accuracy = all.all.estimate(),
                   .stand_outs = metric.stand_outs(model)};
  for (const auto& [label, figure] : clean.by_class)
    rates.classes.push_back({label, figure.estimate(), all.by_class[label].estimate()});
  for (const std::string& name : metrics.settings().sweep.conditions) {
    const Transform* condition = find_condition(name);
    const MetricValue under = metric.value(model, {condition->id});
    add_severities(metrics, model, rates.conditions.emplace_back(condition, under.all.estimate()));
    for (ClassRates& one : rates.classes) {
      if (const auto own = under.by_class.find(one.label); own != under.by_class.end())
        one.by_condition[condition] = {.value = own->second.value(),
                                       .images = own->second.images()};
    }
  }
  for (size_t size = 0; size < kSizes.size(); ++size)
    rates.by_size[size] = {clean.by_size[size].estimate(), all.by_size[size].estimate()};

  std::ranges::stable_sort(rates.conditions, {}, [](const ConditionRates& one) {
    return std::pair(one.accuracy.images == 0, one.accuracy.value);
  });
  std::ranges::stable_sort(rates.classes, {}, [&](const ClassRates& one) {
    return weakest_first(one.accuracy, rates.accuracy.value);
  });
  rates.mce = mean_corruption_error(metrics.settings(), rates.conditions);
  return rates;
}

}  // namespace nnfuzz
