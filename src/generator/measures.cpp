#include "generator/measures.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace nnfuzz {
namespace {

constexpr size_t kNeighbours = 200;

std::map<int32_t, std::vector<size_t>> first_of_each_class(const Samples& samples) {
  std::map<int32_t, std::vector<size_t>> rows;
  for (size_t i = 0; i < samples.size(); ++i) {
    auto& of_class = rows[samples.labels[i]];
    if (of_class.size() < kNeighbours) of_class.push_back(i);
  }
  return rows;
}

}  // namespace

ValidErrors valid_error_rates(std::span<const int32_t> labels, std::span<const int32_t> predicted,
                              std::span<const int32_t> judged) {
  ValidErrors rates;
  std::map<int32_t, size_t> counts;
  for (size_t i = 0; i < labels.size(); ++i) {
    const double valid = predicted[i] != labels[i] && judged[i] == labels[i] ? 1 : 0;
    rates.overall += valid;
    rates.by_class[labels[i]] += valid;
    ++counts[labels[i]];
  }
  rates.overall /= std::max<size_t>(labels.size(), 1);
  for (auto& [label, rate] : rates.by_class) rate /= counts[label];
  return rates;
}

std::optional<double> nearest_distance(const Samples& from, const Samples& to, WorkerPool& pool) {
  const auto candidates = first_of_each_class(to);
  std::vector<size_t> rows;
  for (const auto& [label, of_class] : first_of_each_class(from)) {
    const auto found = candidates.find(label);
    if (found == candidates.end() || (&from == &to && of_class.size() == 1)) continue;
    rows.insert(rows.end(), of_class.begin(), of_class.end());
  }
  if (rows.empty()) return std::nullopt;
  std::vector<double> distances(rows.size());
  pool.run(rows.size(), [&](int, size_t i) {
    double least = std::numeric_limits<double>::infinity();
    for (const size_t other : candidates.at(from.labels[rows[i]])) {
      if (&from == &to && other == rows[i]) continue;
      least = std::min(least, squared_distance(from.images[rows[i]], to.images[other]));
    }
    distances[i] = std::sqrt(least) / 255;
  });
  return std::accumulate(distances.begin(), distances.end(), 0.0) / distances.size();
}

// The mean divergence is the entropy of the mean answer less the mean entropy of the answers.
double inception_score(std::span<const float> logits, size_t classes) {
  const auto entropy = [](double p) { return p > 0 ? -p * std::log(p) : 0; };
  const size_t count = logits.size() / classes;
  std::vector<double> mean(classes);
  double divergence = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto row = logits.subspan(i * classes, classes);
    const double highest = std::ranges::max(row);
    double sum = 0;
    for (const float logit : row) sum += std::exp(logit - highest);
    for (size_t label = 0; label < classes; ++label) {
      const double p = std::exp(row[label] - highest) / sum;
      mean[label] += p / count;
      divergence -= entropy(p) / count;
    }
  }
  for (const double p : mean) divergence += entropy(p);
  return std::exp(divergence);
}

}  // namespace nnfuzz
