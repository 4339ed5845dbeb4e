// A score that pools the matches of many images, class by class, such as mAP, mean IoU or F1. Its
// bounds come from random halves of the images, each image with all of its inputs.
#pragma once

#include <deque>
#include <ranges>
#include <stdexcept>

#include "task/metric.h"

namespace nnfuzz {

struct PooledHit : MatchStats::Hit {
  const Membership* in;  // of its image
};

// All that some inputs say of one class. Each sum counts the images that add to it.
struct ClassSample {
  std::vector<PooledHit> hits;  // best first
  Resampled truths;
  Resampled found;
  Resampled predicted;
  const Resampled* inputs = nullptr;
  bool labelled = true;  // the labels have the class, though perhaps only in other inputs
};

// The matches of many inputs, end to end. A vector for each would take twice the memory.
class KeptMatches {
 public:
  // Those of each model, for one input after another. Every input must have the same models.
  void add(const MatchStats& matches, size_t models);
  auto hits(size_t input, size_t model) const { return part(hits_, &End::hits, input, model); }
  auto counts(size_t input, size_t model) const {
    return part(counts_, &End::counts, input, model);
  }

 private:
  struct End {
    size_t hits;
    size_t counts;
  };

  template <typename Item>
  std::ranges::subrange<typename std::deque<Item>::const_iterator> part(const std::deque<Item>& all,
                                                                        size_t End::* end,
                                                                        size_t input,
                                                                        size_t model) const {
    if (model >= models_) throw std::out_of_range("no such model");
    const size_t place = input * models_ + model;
    return {all.begin() + ends_[place].*end, all.begin() + ends_.at(place + 1).*end};
  }

  std::deque<MatchStats::Hit> hits_;
  std::deque<MatchStats::Count> counts_;
  std::deque<End> ends_{End{}};
  size_t models_ = 0;
};

class PooledMetric : public Metric {
 public:
  explicit PooledMetric(MetricInfo info) : Metric(std::move(info)) {}
  // A mean over the classes.
  PooledMetric(const char* key, const char* title, const char* class_key, bool judged = true)
      : Metric({key, title, class_key, judged, true}) {}

  MetricValue value(size_t model, Slice slice) const override;
  MetricValue change(Slice slice) const override;
  std::vector<ClassUnderCondition> stand_outs(size_t model) const override;

 protected:
  // Whether a model reports a class that no label has.
  bool has_unlabelled_class() const;

 private:
  // A class counts if its score has any images.
  virtual Resampled score(const ClassSample& sample) const = 0;
  // What it keeps of an input.
  virtual MatchStats reduced(const MatchStats& matches) const { return matches; }
  // Whether the whole is the score of all classes taken as one, and not their mean.
  virtual bool joins_classes() const { return false; }
  // Whether an image with that class alone is an empty one.
  virtual bool is_background(int32_t /*label*/) const { return false; }
  // Whether the class's objects count in the figures by size.
  virtual bool has_size(int32_t label) const { return !is_background(label); }
  // That of a class with one image, over v(1 - v) for a model whose figure is v. The values come
  // from simulations such as those of `./dev bench intervals`.
  virtual Bias bias_of_one_image() const { return {}; }
  // Whether an image with nothing to find is evidence for a mean over classes.
  virtual bool counts_empty_images() const { return false; }

  struct Samples;
  void keep(const Measured& input) override;
  // The hits are left to add_hits.
  Samples gather(size_t model, std::span<const Input> inputs) const;
  // To the classes whose labels are from `first` to `last`.
  void add_hits(size_t model, std::span<const Input> inputs, int32_t first, int32_t last,
                Samples& all) const;
  const MetricValue& known(size_t model, Slice slice) const;
  MetricValue measure(size_t model, Slice slice) const;
  std::array<Statistic, kSizes.size()> found_by_size(size_t model,
                                                     std::span<const Input> inputs) const;

  KeptMatches matches_;
  std::unordered_map<uint32_t, Membership> memberships_;  // by row
  std::map<int32_t, bool> classes_;                       // and whether any label has each
  // Measuring is slow, so these stay until the next update.
  mutable std::map<std::pair<size_t, Slice>, MetricValue> known_;
};

}  // namespace nnfuzz
