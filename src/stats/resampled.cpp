#include "stats/resampled.h"

#include <numbers>
#include "base/random.h"

namespace nnfuzz {
namespace {

// The chance that |t| is under tan(angle) times the root of the degrees: Abramowitz and
// Stegun, 26.7.3.
double chance_within(double angle, uint64_t degrees) {
  const bool odd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double sum = 0;
  for (uint64_t k = odd ? 3 : 2; k <= degrees; k += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(k - 1) / static_cast<double>(k);
  }
  return odd ? 2 / std::numbers::pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

}  // namespace

double student_quantile(double risk, uint64_t degrees) {
  degrees = std::min<uint64_t>(degrees, 300);  // past this it hardly narrows
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 45; ++step) {
    const double middle = (low + high) / 2;
    (chance_within(middle, degrees) < 1 - 2 * risk ? low : high) = middle;
  }
  return std::tan(high) * std::sqrt(static_cast<double>(degrees));
}

Resampling::Resampling(size_t images) : images_(images), counts_(kDraws * images) {
  std::fill_n(counts_.begin(), images, 1);
  Random random(0);
  for (size_t draw = 1; draw < kDraws; ++draw) {
    for (size_t i = 0; i < images; ++i) ++counts_[draw * images + random.below(images)];
  }
}

double Resampled::bound(double side, double risk, double unseen, double factor) const {
  if (images < 2 || draws.empty()) return side;
  double sum = 0;
  double squares = 0;
  double count = 0;
  for (const double draw : std::span(draws).subspan(1)) {
    if (std::isnan(draw)) continue;
    sum += draw;
    squares += draw * draw;
    count += 1;
  }
  const double sample = static_cast<double>(images) * factor;
  // Draws from a sample spread a little less than samples do.
  const double variance = std::max(squares - sum * sum / std::max(count, 1.0), 0.0) /
                          std::max(count - 1, 1.0) / factor * sample / (sample - 1);
  const double reach = student_quantile(risk, static_cast<uint64_t>(sample) - 1) *
                       std::sqrt(variance + std::pow(unseen / sample, 2));
  return std::clamp(value() + side * reach, -1.0, 1.0);
}

Estimate Resampled::estimate(double least, double unseen) const {
  constexpr double kTail = 0.025;
  return {value(), std::max(bound(-1, kTail, unseen), least), bound(1, kTail, unseen), images};
}

Resampled combined(const Resampled& a, const Resampled& b, double (*operation)(double, double)) {
  Resampled result{.images = std::min(a.images, b.images)};
  for (size_t i = 0; i < std::min(a.draws.size(), b.draws.size()); ++i)
    result.draws.push_back(operation(a.draws[i], b.draws[i]));
  return result;
}

}  // namespace nnfuzz
