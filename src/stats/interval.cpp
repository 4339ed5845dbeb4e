#include "stats/interval.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace nnfuzz {
namespace {

// `scale` times a gamma variable of that shape.
struct Term {
  double scale;
  double shape;
};

// Where the sum's cumulant generating function is least; it is convex between the two poles.
double saddlepoint(const std::vector<Term>& terms, double low, double high) {
  double t = 0;
  for (int step = 0; step < 100; ++step) {
    double slope = 0;
    double curve = 0;
    for (const auto [scale, shape] : terms) {
      const double tilted = scale / (1 - scale * t);
      slope += shape * tilted;
      curve += shape * tilted * tilted;
    }
    if (slope * slope < 1e-16 * curve) break;
    (slope > 0 ? high : low) = t;
    t -= slope / curve;
    if (!(t > low && t < high)) t = (low + high) / 2;
  }
  return t;
}

double chance_of_positive_sum(const std::vector<Term>& terms) {
  const auto [least, most] = std::ranges::minmax(terms, {}, &Term::scale);
  if (most.scale <= 0) return 0;
  if (least.scale >= 0) return 1;
  const double t = saddlepoint(terms, 1 / least.scale, 1 / most.scale);
  double cumulant = 0;
  double curve = 0;
  for (const auto [scale, shape] : terms) {
    cumulant -= shape * std::log1p(-scale * t);
    curve += shape * std::pow(scale / (1 - scale * t), 2);
  }
  const double w = std::copysign(std::sqrt(std::max(-2 * cumulant, 0.0)), t);
  if (std::fabs(w) < 1e-3) return 0.5;  // the formula is 0/0 there, and no bound lies near
  const double density = std::exp(-w * w / 2) / std::sqrt(2 * std::numbers::pi);
  return std::erfc(w / std::numbers::sqrt2) / 2 + density * (1 / (t * std::sqrt(curve)) - 1 / w);
}

}  // namespace

void Clusters::add(double sum, double weight, uint64_t count) {
  if (weight <= 0 || count == 0) return;
  const auto copies = static_cast<double>(count);
  alike_[{sum, weight}] += copies;
  count_ += count;
  sum_ += copies * sum;
  weight_ += copies * weight;
  squared_weight_ += copies * weight * weight;
}

double Clusters::variance() const {
  double squares = 0;
  for (const auto& [cluster, count] : alike_)
    squares += count * std::pow(cluster.first - mean() * cluster.second, 2);
  return weight_ > 0 ? squares / (weight_ * weight_) : 0;
}

double Clusters::bound(double extreme, double alpha, double unseen) const {
  if (count_ == 0) return extreme;
  const double toward = extreme > mean() ? 1 : -1;
  const double supposed = unseen * typical_weight();
  std::vector<Term> terms;
  double inner = mean();
  double outer = extreme;
  for (int step = 0; step < 30 && inner != outer; ++step) {
    const double middle = (inner + outer) / 2;
    terms = {{toward * supposed * (extreme - middle), 1}};
    for (const auto& [cluster, count] : alike_) {
      terms.push_back({toward * (cluster.first - middle * cluster.second), count});
    }
    (chance_of_positive_sum(terms) > alpha ? inner : outer) = middle;
  }
  return outer;
}

Clusters Clusters::scaled(double factor) const {
  Clusters larger = *this;
  for (auto& [cluster, count] : larger.alike_) count *= factor;
  larger.count_ = std::llround(static_cast<double>(count_) * factor);
  return larger;
}

}  // namespace nnfuzz
