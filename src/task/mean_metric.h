// The share of the inputs that a model gets right, such as accuracy. An image's inputs may be
// alike, so the bounds count images.
#pragma once

#include <functional>

#include "task/metric.h"

namespace nnfuzz {

class MeanMetric : public Metric {
 public:
  using IsRight = std::function<bool(const Measured& input, size_t model)>;

  MeanMetric(MetricInfo info, IsRight is_right)
      : Metric(std::move(info)), is_right_(std::move(is_right)) {}

  MetricValue value(size_t model, Slice slice) const override;
  // Over all conditions it takes in the clean images too, as one more cell.
  MetricValue change(Slice slice) const override;

 protected:
  void keep(const Measured& input) override;
  // Of the input at that place, up to 1: by default, whether the model has it right. NaN if the
  // input does not count.
  virtual double figure(size_t place, size_t model) const {
    return results_[place].right >> model & 1;
  }
  // The lowest that such a figure can be.
  virtual double least_figure() const { return 0; }
  // Whether it has figures by class.
  virtual bool has_classes() const { return true; }
  // Those that change() takes, and the weight of each among its image's own.
  std::vector<Input> compared_in(Slice slice) const;
  double weight_of(const Input& input, std::span<const Input> own, Slice slice) const;

 private:
  struct Result {
    int32_t label;   // of its image
    uint16_t right;  // a bit for each model
    bool clean;
  };

  // The mean of `value(place)`, which lies between `least` and 1.
  MetricValue tally(std::span<const Input> inputs, double least, Slice slice,
                    const auto& value) const;

  IsRight is_right_;
  std::vector<Result> results_;
  size_t cells_ = 0;
};

}  // namespace nnfuzz
