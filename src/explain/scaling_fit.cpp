// Fits the mean and deviation that the copy seems to be fed with; see searches.h.
#include <Eigen/Cholesky>

#include "explain/searches.h"

namespace nnfuzz {
namespace {

// For each channel in turn: a shift, as a share of the range of values, and the logarithm of a
// gain.
using Steps = Eigen::Matrix<double, 6, 1>;

Feed moved(Feed feed, const Steps& steps, int channels) {
  for (int channel = 0; channel < 3; ++channel) {
    const int own = channels == 1 ? 0 : 2 * channel;
    const double gain = std::exp(steps[own + 1]);
    // The gain leaves mid-grey's value as it is, so that the two steps hardly overlap.
    feed.scaling.mean[channel] = 0.5 + (feed.scaling.mean[channel] - 0.5 - steps[own]) / gain;
    feed.scaling.deviation[channel] /= gain;
  }
  return feed;
}

// To three digits, with the channels that are nearly alike made equal.
Feed rounded(Feed feed) {
  const double range = std::fabs(feed.scaling.deviation[0]);
  for (auto [values, unit] :
       {std::pair(&feed.scaling.mean, 0.002),
        {&feed.scaling.deviation, std::pow(10, std::floor(std::log10(range)) - 2)}}) {
    const auto [least, most] = std::ranges::minmax(*values);
    if (most - least < 2 * unit) values->fill((least + most) / 2);
    for (double& value : *values) value = std::round(value / unit) * unit;
  }
  return feed;
}

struct Linearised {
  Eigen::Matrix<double, 6, 6> curvature = Eigen::Matrix<double, 6, 6>::Zero();
  Steps slope = Steps::Zero();
  double distance = 0;
};

Linearised linearise(const Planting& now, const Feed& feed, std::span<const size_t> photos) {
  constexpr double kStep = 0.1;
  const Study& study = now.study();
  const int channels = study.reference().shape().channels;
  const size_t steps = 2 * static_cast<size_t>(channels);
  Linearised sums;
  for (const size_t photo : photos) {
    std::vector<std::vector<float>> points(steps + 1);
    study.pool().run(points.size(), [&](int /*worker*/, size_t i) {
      points[i] = study.coordinates(
          now.try_feed(i < steps ? moved(feed, kStep * Steps::Unit(i), channels) : feed, photo));
    });
    const std::vector<float> target = study.coordinates(now.theirs(photo));
    for (size_t at = 0; at < target.size(); ++at) {
      Steps change = Steps::Zero();
      for (size_t i = 0; i < steps; ++i) change[i] = (points[i][at] - points[steps][at]) / kStep;
      const double left = target[at] - points[steps][at];
      sums.curvature += change * change.transpose();
      sums.slope += change * left;
      sums.distance += left * left;
    }
  }
  return sums;
}

// A network's slopes are rough, which makes the steps too short. So longer ones are tried too. Zero
// if none leads nearer than `distance`.
double best_stride(const Planting& now, const Feed& feed, const Steps& steps,
                   std::span<const size_t> photos, double distance) {
  constexpr double kLongestStep = 0.5;
  const Study& study = now.study();
  const double longest = kLongestStep / steps.cwiseAbs().maxCoeff();
  std::vector<std::pair<double, double>> tried;
  for (const double stride : {0.5, 1.0, 3.0, 8.0})
    tried.emplace_back(0, std::min(stride, stride * longest / std::max(stride, 1.0)));
  study.pool().run(tried.size(), [&](int /*worker*/, size_t i) {
    const Feed further = moved(feed, tried[i].second * steps, study.reference().shape().channels);
    for (const size_t photo : photos)
      tried[i].first += study.distance(now.try_feed(further, photo), now.theirs(photo));
  });
  tried.emplace_back(distance, 0);
  return std::ranges::min(tried).second;
}

}  // namespace

Planting fit_scaling(const Planting& now) {
  constexpr int kMostRounds = 5;

  const Study& study = now.study();
  const ImageInput& input = study.reference().input();
  if (input.type == ElementType::kUint8 && input.scale.scale == 0) return now;
  std::vector<size_t> photos = now.telling_photos();
  photos.resize(
      std::min<size_t>(photos.size(), study.coordinates(now.ours(0)).size() >= 100 ? 3 : 8));
  Feed feed = now.feed();
  for (int round = 0; round < kMostRounds; ++round) {
    Linearised sums = linearise(now, feed, photos);
    sums.curvature.diagonal().array() += 1e-4 * sums.curvature.diagonal().maxCoeff();
    Steps steps = sums.curvature.ldlt().solve(sums.slope);
    const double promised = steps.dot(sums.slope) / sums.distance;

    if (!(promised > 0.12)) break;
    steps *= best_stride(now, feed, steps, photos, sums.distance);
    feed = moved(feed, steps, input.shape.channels);
    if (steps.cwiseAbs().maxCoeff() < 0.01) break;
  }
  if (feed.scaling.is_near(now.feed().scaling, 0.01)) return now;
  // So free a fault can mimic part of many others, so it has to leave little.
  const Planting fitted = now.with_feed(rounded(feed));
  return fitted.distance() < 0.8 * now.distance() && fitted.unexplained() <= 2 * kOnlyNoise ? fitted
                                                                                            : now;
}

}  // namespace nnfuzz
