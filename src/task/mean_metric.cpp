#include "task/mean_metric.h"

namespace nnfuzz {

void MeanMetric::keep(const Measured& input) {
  Result& result = results_.emplace_back(input.image.label(), 0, input.cell.clean);
  for (size_t model = 0; is_right_ && model < input.predictions.count; ++model)
    result.right |= is_right_(input, model) ? 1U << model : 0;
  cells_ = input.cells;
}

MetricValue MeanMetric::tally(std::span<const Input> inputs, double least, Slice slice,
                              const auto& value) const {
  Clusters all;
  std::map<int32_t, Clusters> classes;
  each_image(inputs, [&](std::span<const Input> own) {
    double sum = 0;
    double weights = 0;
    for (const Input& input : own) {
      const double one = value(input.place);
      if (std::isnan(one)) continue;
      const double weight = weight_of(input, own, slice);
      sum += one * weight;
      weights += weight;
    }
    all.add(sum, weights);
    if (has_classes()) classes[results_[own[0].place].label].add(sum, weights);
  });
  MetricValue figures{Statistic(std::move(all), least)};
  for (auto& [label, images] : classes)
    figures.by_class.emplace(label, Statistic(std::move(images), least));
  return figures;
}

MetricValue MeanMetric::value(size_t model, Slice slice) const {
  return tally(select(slice), least_figure(), slice,
               [&](size_t place) { return figure(place, model); });
}

std::vector<Metric::Input> MeanMetric::compared_in(Slice slice) const {
  const bool overall = slice == kAllConditions && cells_ > 0;
  std::vector<Input> inputs;
  std::ranges::merge(overall ? select(kCleanImages) : std::vector<Input>(), select(slice),
                     std::back_inserter(inputs), {}, &Input::image, &Input::image);
  return inputs;
}

// Every image has its clean input, so in a part of a sweep that would count for too much.
double MeanMetric::weight_of(const Input& input, std::span<const Input> own, Slice slice) const {
  return slice == kAllConditions && cells_ > 0 && results_[input.place].clean
             ? ratio(own.size() - 1, cells_)
             : 1;
}

MetricValue MeanMetric::change(Slice slice) const {
  return tally(compared_in(slice), -1, slice,
               [&](size_t place) { return figure(place, 0) - figure(place, 1); });
}

}  // namespace nnfuzz
