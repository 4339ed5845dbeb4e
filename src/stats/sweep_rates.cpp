#include "stats/sweep_rates.h"

#include <algorithm>
#include <cmath>

namespace nnfuzz {
namespace {

// AlexNet's accuracy on ImageNet-C in percent, over the five severities, as RobustBench measured
// it.
constexpr std::pair<std::string_view, double> kAlexNet[] = {{"gaussian_noise", 11.8},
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
                                                            {"jpeg_compression", 39.3}};

// Hendrycks and Dietterich's mean corruption error. Severities 1, 3 and 5 may stand in for all
// five.
std::optional<double> mean_corruption_error(const RunSettings& settings,
                                            const std::vector<ConditionRates>& conditions) {
  const std::vector<int>& levels = settings.sweep.severities;
  const bool spans =
      levels == std::vector{100, 200, 300, 400, 500} || levels == std::vector{100, 300, 500};
  if (!spans || !settings.labelled || (settings.classes != 1000 && settings.classes != 1001))
    return {};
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

}  // namespace

void SweepTally::add(const Seed& image, std::span<const Observation> inputs) {
  const bool labelled = settings_->labelled || settings_->kind->failure == Failure::kRegression;
  const int32_t label = labelled ? image.label : image.opinions.all[model_].label;
  const auto is_right = [&](const Opinions& opinions) {
    return label != kNonFiniteLabel && opinions.all[model_].label == label ? 1 : 0;
  };
  ClassTally& of_class = classes_[image.label];
  for (ImageTally* tally : {&clean_, &of_class.clean}) tally->add(is_right(image.opinions));
  for (const Observation& input : inputs) {
    const int right = is_right(input.opinions);
    CellTally& cell = cells_[{input.transform, std::lround(100 * input.strength)}];
    for (ImageTally* tally : {&all_, &conditions_[input.transform], &cell.right, &of_class.right})
      tally->add(right);
    cell.clean.add(is_right(image.opinions));
    ClassRates::Count& count = of_class.by_condition[input.transform];
    count.right += right;
    ++count.inputs;
  }
  for (ImageTally* tally : {&clean_, &all_, &of_class.clean, &of_class.right}) tally->end_image();
  for (auto& [condition, tally] : conditions_) tally.end_image();
  for (auto& [place, cell] : cells_) {
    cell.right.end_image();
    cell.clean.end_image();
  }
}

ConditionRates SweepTally::condition_rates(const Transform* condition) const {
  ConditionRates rates{condition};
  if (conditions_.contains(condition)) rates.accuracy = conditions_.at(condition).estimate();
  bool holds = true;
  for (const int severity : settings_->sweep.severities) {
    const auto found = cells_.find({condition, severity});
    const CellTally cell = found == cells_.end() ? CellTally() : found->second;
    const Estimate accuracy = cell.right.estimate();
    rates.severities.push_back({severity / 100.0, accuracy});
    holds = holds && accuracy.value > 0 &&
            accuracy.value >= kHoldingShare * cell.clean.images().mean() - 1e-12;
    if (holds) rates.holds_until = severity / 100.0;
  }
  return rates;
}

void SweepRates::put_weakest_first() {
  std::ranges::stable_sort(conditions, {}, [](const ConditionRates& one) {
    return std::pair(one.accuracy.images == 0, one.accuracy.value);
  });
  // By the upper bound, so that a class is not the weakest for having one unlucky image.
  std::ranges::stable_sort(classes, {}, [](const ClassRates& one) { return one.accuracy.high; });
}

SweepRates SweepTally::result() const {
  SweepRates rates{clean_.estimate(), all_.estimate()};
  for (const std::string& name : settings_->sweep.conditions)
    rates.conditions.push_back(condition_rates(find_condition(name)));
  for (const auto& [label, tally] : classes_) {
    rates.classes.push_back(
        {label, tally.clean.estimate(), tally.right.estimate(), tally.by_condition});
  }
  rates.put_weakest_first();
  rates.mce = mean_corruption_error(*settings_, rates.conditions);
  return rates;
}

}  // namespace nnfuzz
