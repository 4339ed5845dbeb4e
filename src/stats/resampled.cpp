#include "stats/resampled.h"

#include <algorithm>

#include "base/random.h"
#include "stats/distributions.h"

namespace nnfuzz {

Resampling::Resampling(size_t images) : images_(images), counts_(kDraws * images) {
  std::fill_n(counts_.begin(), images, 1);
  Random random(0);
  for (size_t draw = 1; draw < kDraws; ++draw) {
    for (size_t i = 0; i < images; ++i) ++counts_[draw * images + random.below(images)];
  }
}

double Resampled::bound(double side, double risk, double pseudo_count, double factor) const {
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
  // Past 300 degrees of freedom the quantile hardly narrows, and the draws are only 200.
  const double reach = student_quantile(risk, std::min(static_cast<int>(sample) - 1, 300)) *
                       std::sqrt(variance + std::pow(pseudo_count / sample, 2));
  return std::clamp(value() + side * reach, -1.0, 1.0);
}

Resampled combined(const Resampled& a, const Resampled& b, double (*operation)(double, double)) {
  Resampled result{.images = std::min(a.images, b.images)};
  for (size_t i = 0; i < std::min(a.draws.size(), b.draws.size()); ++i)
    result.draws.push_back(operation(a.draws[i], b.draws[i]));
  return result;
}

}  // namespace nnfuzz
