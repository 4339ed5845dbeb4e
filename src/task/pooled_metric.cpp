#include "task/pooled_metric.h"

#include <utility>

namespace nnfuzz {
namespace {

// All that some inputs say of one class.
struct ClassMatches {
  struct Count : MatchStats::Count {
    uint32_t image;
  };

  std::vector<PooledHit> hits;
  std::vector<Count> counts;

  // Those whose labels have the class.
  uint64_t images() const {
    uint64_t count = 0;
    int64_t last = -1;
    for (const Count& one : counts)
      count += one.truths > 0 && std::exchange(last, one.image) != one.image ? 1 : 0;
    return count;
  }

  ClassSample sample(std::span<const uint8_t> drawn) const {
    ClassSample sample{hits, drawn};
    for (const Count& count : counts) {
      const double copies = drawn[count.image];
      sample.truths += copies * count.truths;
      sample.found += copies * count.found;
      sample.predicted += copies * count.predicted;
    }
    return sample;
  }
};

}  // namespace

void PooledMetric::keep(const Measured& input) {
  matches_.emplace_back(input.matches.begin(), input.matches.end());
  resampling_.reset();
  known_.clear();
}

std::array<Statistic, kSizes.size()> PooledMetric::found_by_size(
    size_t model, std::span<const Input> inputs) const {
  std::array<Clusters, kSizes.size()> images;
  each_image(inputs, [&](std::span<const Input> own) {
    std::array<std::pair<double, double>, kSizes.size()> shares{};  // their sum, and how many
    for (const Input& input : own) {
      for (const MatchStats::Count& count : matches_[input.place].at(model).counts) {
        if (count.truths == 0 || !has_size(count.label)) continue;
        shares.at(count.size).first += ratio(count.found, count.truths);
        shares[count.size].second += 1;
      }
    }
    for (size_t size = 0; size < shares.size(); ++size)
      images[size].add(shares[size].first, shares[size].second);
  });
  return {Statistic(images[0]), Statistic(images[1]), Statistic(images[2])};
}

MetricValue PooledMetric::measure(size_t model, std::span<const Input> inputs) const {
  const std::vector<Input> images = select(kCleanImages);
  if (!resampling_) resampling_.emplace(images.size());
  std::map<int32_t, ClassMatches> classes;
  Resampled mean{std::vector<double>(Resampling::kDraws)};
  each_image(inputs, [&](std::span<const Input> own) {
    const uint32_t image =
        std::ranges::lower_bound(images, own[0].image, {}, &Input::image) - images.begin();
    for (const Input& input : own) {
      const MatchStats& matches = matches_[input.place].at(model);
      for (const MatchStats::Hit& hit : matches.hits)
        classes[hit.label].hits.push_back({hit, image});
      for (const MatchStats::Count& count : matches.counts)
        classes[count.label].counts.push_back({count, image});
    }
    ++mean.images;
  });
  std::erase_if(classes, [](const auto& entry) { return entry.second.images() == 0; });
  if (classes.empty()) return {Statistic(Resampled{})};

  MetricValue figures{.by_size = found_by_size(model, inputs)};
  std::vector<double> present(Resampling::kDraws);
  for (auto& [label, matches] : classes) {
    std::ranges::stable_sort(matches.hits, std::greater{}, &PooledHit::score);
    Resampled own{.images = matches.images()};
    for (size_t draw = 0; draw < Resampling::kDraws; ++draw) {
      const ClassSample sample = matches.sample(resampling_->counts(draw));
      own.draws.push_back(sample.truths > 0 ? score(sample) : NAN);
      if (sample.truths == 0) continue;
      mean.draws[draw] += own.draws.back();
      present[draw] += 1;
    }
    figures.by_class.emplace(label, Statistic(std::move(own)));
  }
  std::ranges::transform(mean.draws, present, mean.draws.begin(), std::divides());  // 0/0 is NaN
  figures.all = Statistic(std::move(mean));
  return figures;
}

const MetricValue& PooledMetric::known(size_t model, Slice slice) const {
  if (slice.clean && select(slice).size() == select(kCleanImages).size()) slice = kCleanImages;
  if (!known_.contains({model, slice})) known_[{model, slice}] = measure(model, select(slice));
  return known_[{model, slice}];
}

MetricValue PooledMetric::value(size_t model, Slice slice) const { return known(model, slice); }

MetricValue PooledMetric::change(Slice slice) const {
  const MetricValue& ours = known(0, slice);
  const MetricValue& theirs = known(1, slice);
  MetricValue figures{Statistic(ours.all.draws() - theirs.all.draws(), -1)};
  for (const auto& [label, figure] : ours.by_class) {
    // Two framings of an image may not show the same classes.
    if (const auto other = theirs.by_class.find(label); other != theirs.by_class.end())
      figures.by_class.emplace(label, Statistic(figure.draws() - other->second.draws(), -1));
  }
  return figures;
}

// A class is held to the share of its clean figure that all the classes keep under that condition.
std::vector<ClassUnderCondition> PooledMetric::stand_outs(size_t model) const {
  constexpr double kRisk = 0.001;
  const MetricValue& clean = known(model, kCleanImages);
  std::multimap<double, ClassUnderCondition> by_shortfall;
  for (const Slice slice : slices()) {
    const MetricValue& under = known(model, slice);
    const Resampled kept =
        combined(under.all.draws(), clean.all.draws(),
                 [](double now, double before) { return before > 0 ? now / before : 1; });
    for (const auto& [label, figure] : under.by_class) {
      if (figure.images() < kFewestOfAClass || !clean.by_class.contains(label)) continue;
      const Statistic& own = clean.by_class.at(label);
      const Resampled expected =
          combined(own.draws(), kept, [](double before, double share) { return before * share; });
      const double high = Statistic(figure.draws() - expected, -1).bound(1, kRisk, Unseen::kLittle);
      if (high < 0 && figure.value() < expected.value() / 2)
        by_shortfall.emplace(high,
                             ClassUnderCondition{label, slice, own.value(), figure.estimate()});
    }
  }
  std::vector<ClassUnderCondition> all;
  all.reserve(by_shortfall.size());
  for (const auto& entry : by_shortfall) all.push_back(entry.second);
  keep_distinct_pairs(all, 5);
  return all;
}

}  // namespace nnfuzz
