#include "task/pooled_metric.h"

#include <bit>
#include <numeric>
#include <ranges>

namespace nnfuzz {
namespace {

// What one image adds to a class.
struct Part {
  double truths = 0;
  double found = 0;
  double predicted = 0;

  void add(const MatchStats::Count& count) {
    truths += count.truths;
    found += count.found;
    predicted += count.predicted;
  }
  void move_to(ClassSample& sample, const Membership& in) {
    sample.truths.add(truths, in);
    sample.found.add(found, in);
    sample.predicted.add(predicted, in);
    *this = {};
  }
};

// Stable, and best first. Many hits are sorted by the bytes of their scores, in linear time.
void rank_hits(std::vector<PooledHit>& hits) {
  constexpr size_t kMany = 200;
  if (hits.size() < kMany) {
    std::ranges::stable_sort(hits, std::greater{}, &PooledHit::score);
    return;
  }
  const auto digit = [](const PooledHit& hit, int shift) {
    // Adding zero makes the two zeros one.
    const auto bits = std::bit_cast<uint32_t>(hit.score + 0.0F);
    return (bits >> 31 != 0 ? bits : bits ^ INT32_MAX) >> shift & 255;
  };
  std::vector<PooledHit> sorted(hits.size());
  for (int shift = 0; shift < 32; shift += 8) {
    std::array<size_t, 256> next{};
    for (const PooledHit& hit : hits) ++next[digit(hit, shift)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), size_t{0});
    for (const PooledHit& hit : hits) sorted[next[digit(hit, shift)]++] = hit;
    hits.swap(sorted);
  }
}

// Ranked hits take twice the memory of kept ones, so a large run's classes take a few turns.
int32_t last_to_rank_with(int32_t first, std::span<const size_t> hit_counts) {
  const size_t most =
      std::max<size_t>(std::reduce(hit_counts.begin(), hit_counts.end()) / 8, 1 << 18);
  int32_t last = first;
  for (size_t held = hit_counts[first]; last + 1 < std::ssize(hit_counts); ++last) {
    held += hit_counts[last + 1];
    if (held > most) break;
  }
  return last;
}

Resampled mean_over(const std::map<int32_t, Statistic>& classes, const Resampled& evidence) {
  std::vector<const Resampled*> figures;
  figures.reserve(classes.size());
  for (const auto& [label, figure] : classes) figures.push_back(&figure.resampled());
  return mean_of(figures, evidence);
}

}  // namespace

void KeptMatches::add(const MatchStats& matches, size_t models) {
  if (models_ != 0 && models != models_) throw std::logic_error("an input lacks a model's matches");
  models_ = models;
  hits_.insert(hits_.end(), matches.hits.begin(), matches.hits.end());
  counts_.insert(counts_.end(), matches.counts.begin(), matches.counts.end());
  ends_.push_back({hits_.size(), counts_.size()});
}

struct PooledMetric::Samples {
  std::vector<ClassSample*> by_label;  // null for a label that no input has
  std::vector<size_t> hit_counts;      // by label
  std::map<int32_t, ClassSample> classes;
  ClassSample joined;
  Resampled filled;  // the things to find
  Resampled inputs;
};

bool PooledMetric::has_unlabelled_class() const {
  return std::ranges::count(std::views::values(classes_), false) > 0;
}

void PooledMetric::keep(const Measured& input) {
  for (const MatchStats& matches : input.matches) {
    const MatchStats kept = reduced(matches);
    for (const MatchStats::Count& count : kept.counts) classes_[count.label] |= count.truths > 0;
    matches_.add(kept, input.matches.size());
  }
  if (const uint32_t row = input.image.row; !memberships_.contains(row))
    memberships_[row] = membership(row);
  known_.clear();
}

std::array<Statistic, kSizes.size()> PooledMetric::found_by_size(
    size_t model, std::span<const Input> inputs) const {
  std::array<Clusters, kSizes.size()> images;
  each_image(inputs, [&](std::span<const Input> own) {
    std::array<std::pair<double, double>, kSizes.size()> shares{};  // their sum, and how many
    for (const Input& input : own) {
      for (const MatchStats::Count& count : matches_.counts(input.place, model)) {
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

PooledMetric::Samples PooledMetric::gather(size_t model, std::span<const Input> inputs) const {
  Samples all;
  for (const auto [label, labelled] : classes_) all.classes[label].labelled = labelled;
  std::vector<Part> parts(classes_.empty() ? 0 : classes_.rbegin()->first + 1);
  std::vector<ClassSample*>& by_label = all.by_label;
  by_label.resize(parts.size());
  all.hit_counts.resize(parts.size());
  for (auto& [label, sample] : all.classes) by_label.at(label) = &sample;
  each_image(inputs, [&](std::span<const Input> own) {
    const Membership& in = memberships_.at(own[0].image);
    Part joined;
    double things = 0;
    for (const Input& input : own) {
      for (const MatchStats::Hit& hit : matches_.hits(input.place, model)) {
        if (static_cast<size_t>(hit.label) < by_label.size()) ++all.hit_counts[hit.label];
      }
      for (const MatchStats::Count& count : matches_.counts(input.place, model)) {
        parts[count.label].add(count);
        joined.add(count);
        things += count.truths > 0 && !is_background(count.label) ? 1 : 0;
      }
    }
    for (const Input& input : own) {
      for (const MatchStats::Count& count : matches_.counts(input.place, model))
        parts[count.label].move_to(*by_label[count.label], in);
    }
    joined.move_to(all.joined, in);
    all.filled.add(things, in);
    all.inputs.add(static_cast<double>(own.size()), in);
  });
  return all;
}

void PooledMetric::add_hits(size_t model, std::span<const Input> inputs, int32_t first,
                            int32_t last, Samples& all) const {
  for (int32_t label = first; label <= last; ++label) {
    if (all.by_label[label] != nullptr) all.by_label[label]->hits.reserve(all.hit_counts[label]);
  }
  each_image(inputs, [&](std::span<const Input> own) {
    const Membership& in = memberships_.at(own[0].image);
    for (const Input& input : own) {
      for (const MatchStats::Hit& hit : matches_.hits(input.place, model)) {
        if (hit.label >= first && hit.label <= last && all.by_label[hit.label] != nullptr)
          all.by_label[hit.label]->hits.push_back({hit, &in});
      }
    }
  });
}

MetricValue PooledMetric::measure(size_t model, Slice slice) const {
  const std::vector<Input> inputs = select(slice);
  Samples all = gather(model, inputs);
  MetricValue figures;
  // Reports show the sizes of no other slice.
  if (slice.condition == Slice::kAny) figures.by_size = found_by_size(model, inputs);
  int32_t given = -1;  // the last class that has had its hits
  for (auto& [label, sample] : all.classes) {
    if (label > given && all.hit_counts[label] > 0) {
      given = last_to_rank_with(label, all.hit_counts);
      add_hits(model, inputs, label, given, all);
    }
    sample.inputs = &all.inputs;
    rank_hits(sample.hits);
    if (const Resampled own = score(sample); own.images > 0)
      figures.by_class.emplace(label, Statistic(own));
    sample.hits = std::vector<PooledHit>();
  }
  Resampled whole = joins_classes() ? score(all.joined)
                                    : mean_over(figures.by_class,
                                                counts_empty_images() ? all.inputs : all.filled);
  double rarity = 0;
  for (const auto& [label, figure] : figures.by_class)
    rarity += ratio(1, figure.images() * figures.by_class.size());
  const double scale = rarity * whole.value * (1 - whole.value);
  whole.unshown_bias = {scale * bias_of_one_image().upward, scale * bias_of_one_image().either_way};
  figures.all = Statistic(whole);
  return figures;
}

const MetricValue& PooledMetric::known(size_t model, Slice slice) const {
  if (slice.clean && slice != kCleanImages && select(slice).size() == select(kCleanImages).size())
    slice = kCleanImages;
  if (!known_.contains({model, slice})) known_[{model, slice}] = measure(model, slice);
  return known_[{model, slice}];
}

MetricValue PooledMetric::value(size_t model, Slice slice) const { return known(model, slice); }

MetricValue PooledMetric::change(Slice slice) const {
  const MetricValue& ours = known(0, slice);
  const MetricValue& theirs = known(1, slice);
  MetricValue figures;
  for (const auto& [label, figure] : ours.by_class) {
    // A model that never reports a class has no precision for it.
    if (const auto other = theirs.by_class.find(label); other != theirs.by_class.end())
      figures.by_class.emplace(label,
                               Statistic(figure.resampled() - other->second.resampled(), -1));
  }
  const Resampled difference = ours.all.resampled() - theirs.all.resampled();
  Resampled whole = joins_classes() ? difference : mean_over(figures.by_class, difference);
  whole.unshown_bias = difference.unshown_bias;
  figures.all = Statistic(whole, -1);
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
        combined([](double now, double before) { return before > 0 ? now / before : 1; },
                 under.all.resampled(), clean.all.resampled());
    for (const auto& [label, figure] : under.by_class) {
      if (figure.images() < kFewestOfAClass || !clean.by_class.contains(label)) continue;
      const Statistic& own = clean.by_class.at(label);
      const Resampled expected = combined(std::multiplies(), own.resampled(), kept);
      const double high =
          Statistic(figure.resampled() - expected, -1).bound(1, kRisk, Unseen::kLittle);
      if (high < 0 && figure.value() < expected.value / 2)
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
