// The covariance of each layer's neurons over a set of inputs, from which NLC follows (Yuan, Pang
// and Wang, ICSE 2023).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nnfuzz {

// The most pairs of neurons, in all layers together, whose covariances are kept: 800 MB of them.
constexpr size_t kMostNeuronPairs = 100'000'000;
size_t neuron_pairs(const std::vector<int>& layer_sizes);

class Covariances {
 public:
  // Of no inputs.
  explicit Covariances(const std::vector<int>& layer_sizes = {});

  // `rows` holds the neurons of one input after another. One with a NaN or infinity is left out.
  void add(std::span<const float> rows);
  // Adds them only if that raises NLC, and returns whether it did.
  bool add_if_higher(std::span<const float> rows);
  // Adds the inputs of another set, or with `sign` -1 takes away those of a part of this one.
  void unite(const Covariances& other, double sign = 1);

  // A layer's absolute covariances, added up and divided by its neurons; or the sum over layers.
  double nlc(std::optional<size_t> layer = std::nullopt) const;

  std::string encode() const;
  // False unless the bytes are those of encode(), for the same layers.
  bool decode(std::string_view bytes);

 private:
  struct Layer {
    std::vector<double> means;
    // The sums of products of deviations from the means: the rows of the lower triangle.
    std::vector<double> scatter;
    double nlc = 0;
  };

  void add_few(std::span<const float> rows);
  static void measure(Layer& layer, double count);

  std::vector<Layer> layers_;
  std::vector<Layer> before_;  // kept for its memory
  size_t neurons_ = 0;
  double count_ = 0;
};

}  // namespace nnfuzz
