#include "task/mixed_accuracy.h"

#include "task/label_draws.h"

namespace nnfuzz {
namespace {

// What an image adds to the change, for each label that would make that other than zero.
using ChangeByLabel = std::map<int32_t, double>;

double change_at(const ChangeByLabel& changes, int32_t label) {
  const auto found = changes.find(label);
  return found == changes.end() ? 0 : found->second;
}

}  // namespace

MixedAccuracy::MixedAccuracy()
    : MeanMetric({"accuracy", "accuracy", "accuracy"}, [](const Measured& input, size_t model) {
        const Prediction& own = input.predictions.all[model];
        return own.finite() && own.code() == input.image.predictions.all[1].code();
      }) {}

void MixedAccuracy::keep(const Measured& input) {
  const auto codes = [](const Predictions& both) {
    return std::array{both.all[0].code(), both.all[1].code()};
  };
  const Seed& image = input.image;
  MeanMetric::keep(input);
  answers_.push_back(codes(input.predictions));
  images_.try_emplace(image.row,
                      Asked{image.truth.labelled ? std::optional(image.label()) : std::nullopt,
                            codes(image.predictions), label_draw(image)});
}

// People skip a few images that they cannot label, and those are then taken at their worst.
std::array<double, 2> MixedAccuracy::sample_ends() const {
  std::array<std::map<double, bool>, 2> groups;
  for (const Input& input : select(kCleanImages)) {
    const Asked& image = images_.at(input.image);
    groups[image.is_disputed() ? 1 : 0][image.draw] = image.label.has_value();
  }
  std::array<double, 2> ends{-1, -1};
  for (size_t group = 0; group < ends.size(); ++group) {
    size_t asked = 0;
    size_t labelled = 0;
    for (const auto [draw, has_label] : groups[group]) {
      ++asked;
      labelled += has_label ? 1 : 0;
      if (has_label && 10 * labelled >= 9 * asked) ends[group] = draw;
    }
  }
  return ends;
}

MetricValue MixedAccuracy::change(Slice slice) const {
  using Role = PartlyLabelled::Role;
  const std::array<double, 2> ends = sample_ends();
  PartlyLabelled all;
  std::map<int32_t, PartlyLabelled> classes;
  each_image(compared_in(slice), [&](std::span<const Input> own) {
    const Asked& asked = images_.at(own[0].image);
    PartlyLabelled::Image image{.group = asked.is_disputed() ? 1U : 0U};
    ChangeByLabel changes;
    for (const Input& input : own) {
      const double weight = weight_of(input, own, slice);
      image.weight += weight;
      const auto [ours, theirs] = answers_[input.place];
      if (ours == theirs) continue;
      if (ours >= 0) changes[ours] += weight;
      if (theirs >= 0) changes[theirs] -= weight;
    }
    for (const auto [label, change] : changes) {
      image.low = std::min(image.low, change);
      image.high = std::max(image.high, change);
    }
    image.guess =
        asked.is_disputed() ? (image.low + image.high) / 2 : change_at(changes, asked.answers[1]);
    if (asked.label) image.value = change_at(changes, *asked.label);
    image.role = asked.draw > ends[image.group] ? Role::kInferred
                 : asked.label                  ? Role::kSampled
                                                : Role::kApart;
    all.add(image);

    // An image on which the models agree counts for that class, and a disputed one may for either.
    for (const int32_t label : asked.label ? std::set{*asked.label}
                                           : std::set(asked.answers.begin(), asked.answers.end())) {
      const double change = change_at(changes, label);
      const bool is_known = asked.label || !asked.is_disputed();
      if (label >= 0)
        classes[label].add({image.weight, std::min(change, 0.0), std::max(change, 0.0), change / 2,
                            is_known ? std::optional(change) : std::nullopt});
    }
  });
  MetricValue figures{Statistic(std::move(all), -1)};
  for (auto& [label, images] : classes)
    figures.by_class.emplace(label, Statistic(std::move(images), -1));
  return figures;
}

}  // namespace nnfuzz
