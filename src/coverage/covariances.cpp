#include "coverage/covariances.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstring>

namespace nnfuzz {
namespace {

size_t triangle(size_t side) { return side * (side + 1) / 2; }

Eigen::Map<Eigen::VectorXd> as_vector(std::span<double> values) {
  return {values.data(), std::ssize(values)};
}

}  // namespace

size_t neuron_pairs(const std::vector<int>& layer_sizes) {
  size_t pairs = 0;
  for (const int size : layer_sizes) pairs += triangle(size);
  return pairs;
}

Covariances::Covariances(const std::vector<int>& layer_sizes) {
  for (const int size : layer_sizes) {
    layers_.push_back({std::vector<double>(size), std::vector<double>(triangle(size))});
    neurons_ += size;
  }
}

// As the paper's code does, it divides by the number of inputs, and not by one less.
void Covariances::measure(Layer& layer, double count) {
  double diagonal = 0;
  for (size_t i = 1; i <= layer.means.size(); ++i) diagonal += layer.scatter[triangle(i) - 1];
  const double all = 2 * as_vector(layer.scatter).lpNorm<1>() - diagonal;
  layer.nlc = count > 0 ? all / count / static_cast<double>(layer.means.size()) : 0;
}

void Covariances::add_few(std::span<const float> rows) {
  std::vector<const float*> finite;
  for (; !rows.empty(); rows = rows.subspan(neurons_)) {
    if (std::ranges::all_of(rows.first(neurons_), [](float value) { return std::isfinite(value); }))
      finite.push_back(rows.data());
  }
  if (finite.empty()) return;
  const auto added = static_cast<double>(finite.size());
  for (Layer& layer : layers_) {
    // Chan's update: a column for each row's deviation, and one for the move of the mean.
    const auto size = std::ssize(layer.means);
    Eigen::MatrixXd columns(size, finite.size() + 1);
    auto deviations = columns.leftCols(finite.size());
    for (Eigen::Index i = 0; i < deviations.cols(); ++i) {
      deviations.col(i) = Eigen::Map<const Eigen::VectorXf>(finite[i], size).cast<double>();
      finite[i] += size;
    }
    const Eigen::VectorXd mean = deviations.rowwise().mean();
    const Eigen::VectorXd move = mean - as_vector(layer.means);
    deviations.colwise() -= mean;
    columns.rightCols<1>() = move * std::sqrt(count_ * added / (count_ + added));
    as_vector(layer.means) += move * (added / (count_ + added));
    Eigen::VectorXd own;
    for (Eigen::Index i = 0; i < size; ++i) {
      own = columns.row(i);
      as_vector(std::span(layer.scatter).subspan(triangle(i), i + 1)).noalias() +=
          columns.topRows(i + 1) * own;
    }
    measure(layer, count_ + added);
  }
  count_ += added;
}

void Covariances::add(std::span<const float> rows) {
  constexpr size_t kRowsAtOnce = 32;  // so that a wide layer's stay in the cache
  while (!layers_.empty() && !rows.empty()) {
    const auto part = rows.first(std::min(rows.size(), kRowsAtOnce * neurons_));
    rows = rows.subspan(part.size());
    add_few(part);
  }
}

bool Covariances::add_if_higher(std::span<const float> rows) {
  if (rows.empty()) return false;
  const double level = nlc();
  const double count = count_;
  before_ = layers_;
  add(rows);
  if (nlc() > level) return true;
  layers_.swap(before_);
  count_ = count;
  return false;
}

void Covariances::unite(const Covariances& other, double sign) {
  const double added = sign * other.count_;
  const double total = count_ + added;
  if (added == 0) return;
  for (size_t index = 0; index < layers_.size(); ++index) {
    Layer& layer = layers_[index];
    const Layer& more = other.layers_[index];
    const auto move = [&](size_t i) { return more.means[i] - layer.means[i]; };
    for (size_t i = 0, at = 0; i < layer.means.size(); ++i) {
      for (size_t j = 0; j <= i; ++j, ++at)
        layer.scatter[at] += sign * more.scatter[at] + move(i) * move(j) * count_ * added / total;
    }
    for (size_t i = 0; i < layer.means.size(); ++i) layer.means[i] += move(i) * added / total;
    measure(layer, total);
  }
  count_ = total;
}

double Covariances::nlc(std::optional<size_t> layer) const {
  if (layer) return layers_[*layer].nlc;
  double sum = 0;
  for (const Layer& one : layers_) sum += one.nlc;
  return sum;
}

std::string Covariances::encode() const {
  std::string bytes;
  const auto append = [&](std::span<const double> values) {
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  };
  if (!layers_.empty()) append({&count_, 1});
  for (const Layer& layer : layers_) {
    append(layer.means);
    append(layer.scatter);
  }
  return bytes;
}

bool Covariances::decode(std::string_view bytes) {
  const auto take = [&](std::span<double> values) {
    if (bytes.size() < values.size_bytes()) return false;
    std::memcpy(values.data(), bytes.data(), values.size_bytes());
    bytes.remove_prefix(values.size_bytes());
    return true;
  };
  if (!layers_.empty() && !take({&count_, 1})) return false;
  for (Layer& layer : layers_) {
    if (!take(layer.means) || !take(layer.scatter)) return false;
    measure(layer, count_);
  }
  return bytes.empty();
}

}  // namespace nnfuzz
