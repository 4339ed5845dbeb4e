#include "stats/resampled.h"

#include "base/random.h"
#include "stats/distributions.h"

namespace nnfuzz {
namespace {

// Halving a sample adds to its bias. A bias that falls with the square root of the images is 2.4
// times that step, and one that falls faster is less.
constexpr double kMostBiasPerStep = 2.4;

struct Moments {
  double mean = 0;
  double variance = 0;
};

Moments moments_of(const Resampled& figure) {
  double sum = 0;
  double squares = 0;
  double count = 0;
  for (const float half : figure.halves) {
    if (std::isnan(half)) continue;
    const double offset = half - static_cast<float>(figure.value);
    sum += offset;
    squares += offset * offset;
    count += 1;
  }
  if (count < 2 || figure.images < 2) return {figure.value};
  // Parts of a sample spread a little less than samples do.
  const auto images = static_cast<double>(figure.images);
  return {figure.value + sum / count,
          std::max(squares - sum * sum / count, 0.0) / (count - 1) * images / (images - 1)};
}

double worth_of(const Resampled& figure) {
  return std::min(static_cast<double>(figure.images), figure.worth);
}

double quantile(const Resampled& figure, double risk, double factor) {
  return student_quantile(
      risk, std::clamp<uint64_t>(std::llround(worth_of(figure) * factor), 2, kHalves) - 1);
}

}  // namespace

Membership membership(uint64_t image) {
  Membership in{};
  Random random(split_key(0, image));
  for (size_t i = 0, left = kHalves / 2; i < kHalves; ++i)
    left -= in[i] = random.below(kHalves - i) < left ? 1 : 0;
  return in;
}

void Resampled::add(double amount, const Membership& in) {
  if (amount == 0) return;
  const double squares = value * value / worth + amount * amount;
  value += amount;
  worth = value * value / squares;
  ++images;
  const Membership own = in;  // a copy cannot overlap the halves, so the loop is vectorised
  for (size_t i = 0; i < kHalves; ++i)
    halves[i] += static_cast<float>(amount) * static_cast<float>(own[i]);
}

double Resampled::variance() const { return moments_of(*this).variance + unshown_variance; }

double Resampled::bound(double side, double risk, double unseen, double factor) const {
  if (images < 2) return side;
  const Moments moments = moments_of(*this);
  const double bias = kMostBiasPerStep * (moments.mean - value) + unshown_bias.upward;
  const double spread = std::sqrt((moments.variance + unshown_variance) / factor +
                                  std::pow(unseen / (static_cast<double>(images) * factor), 2));
  const double reach =
      (std::max(-side * bias, 0.0) + std::fabs(unshown_bias.either_way)) / std::sqrt(factor) +
      quantile(*this, risk, factor) * spread;
  return std::clamp(value + side * reach, -1.0, 1.0);
}

double Resampled::wary_bound(double side, double risk, double unseen, double factor) const {
  if (images < 2) return side;
  const double rest = std::max(-std::log(risk) - quantile(*this, risk, factor), 0.0);
  const double heavy = unseen * static_cast<double>(images) / worth_of(*this);
  return std::clamp(
      bound(side, risk, heavy, factor) + side * unseen * rest / (worth_of(*this) * factor), -1.0,
      1.0);
}

Resampled operator-(const Resampled& a, const Resampled& b) {
  Resampled difference = combined(std::minus(), a, b);
  difference.images = std::min(a.images, b.images);
  difference.worth = std::min(a.worth, b.worth);
  difference.unshown_bias = {a.unshown_bias.upward - b.unshown_bias.upward,
                             a.unshown_bias.either_way - b.unshown_bias.either_way};
  return difference;
}

Resampled operator/(const Resampled& part, const Resampled& whole) {
  if (whole.images == 0) return {};
  return combined([](double all, double some) { return some / all; }, whole, part);
}

Resampled mean_of(std::span<const Resampled* const> classes, const Resampled& evidence) {
  // With fewer images, a class is taken to vary at least as much as the classes do on the whole.
  constexpr uint64_t kEnoughToShow = 30;
  const auto count = static_cast<double>(classes.size());
  if (classes.empty()) return {};
  Resampled mean{.images = evidence.images, .worth = evidence.worth};
  std::array<float, kHalves> present{};
  double pooled = 0;  // the variance of one image
  double degrees = 0;
  for (const Resampled* own : classes) {
    mean.value += own->value / count;
    for (size_t i = 0; i < kHalves; ++i) {
      if (std::isnan(own->halves[i])) continue;
      mean.halves[i] += own->halves[i];
      present[i] += 1;
    }
    const auto images = static_cast<double>(own->images);
    pooled += own->variance() * images * (images - 1);
    degrees += images - 1;
  }
  for (size_t i = 0; i < kHalves; ++i) mean.halves[i] /= present[i];  // 0/0 is NaN
  for (const Resampled* own : classes) {
    // A class of one image is in only some halves, and so shows its variance in the mean.
    if (own->images == 1 || own->images >= kEnoughToShow) continue;
    const double usual = pooled / degrees / static_cast<double>(own->images);
    mean.unshown_variance += std::max(usual - own->variance(), 0.0) / (count * count);
  }
  return mean;
}

}  // namespace nnfuzz
