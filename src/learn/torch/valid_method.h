// What the default method's two stages share: the warm-up, and the GAN that takes over from it.
#pragma once

#include <algorithm>

#include "base/random.h"
#include "learn/gan.h"
#include "learn/gan_networks.h"
#include "learn/torch/training.h"

namespace nnfuzz::valid_method {

enum Branch {
  kGenerator,
  kEncoder,
  kDiscriminator,
  kWarmUpStep,
  kGanStep,
  kStatistics,
  kFeatureReferee
};

// Level, then down to zero over the last 30%.
inline double decay(double progress) { return std::clamp((1 - progress) / 0.3, 0.0, 1.0); }

inline at::Tensor squared_distances(const at::Tensor& a, const at::Tensor& b) {
  return (a - b).square().sum({1, 2, 3});
}

// How far a redrawn image is from its source. Where features judge the detail, only layout counts.
inline at::Tensor strays(const at::Tensor& drawn, const at::Tensor& source, bool layout_only) {
  return layout_only ? at::avg_pool2d(drawn - source, 4).square().sum({1, 2, 3})
                     : squared_distances(drawn, source);
}

inline Graph new_generator(const GanTask& task) {
  const bool resized = task.info.shape.channels > 1 && !task.settings.first_edition;
  return valid_generator(task.info,
                         task.features != nullptr ? Upsampling::kStyled
                         : resized                ? Upsampling::kResized
                                                  : Upsampling::kTransposed,
                         split_key(task.settings.key, kGenerator));
}

// What the warm-up hands on beside the generator.
struct Posteriors {
  at::Tensor means;       // of the noise that redraws each training image
  at::Tensor deviations;  // the same
  at::Tensor error;       // the mean of `strays`

  Posteriors(const GanTask& task, at::Device device, Ledger& ledger)
      : means(at::zeros({std::ssize(task.samples.labels), task.info.noise_size}, device)),
        deviations(at::zeros_like(means)),
        error(at::zeros({}, device)) {
    ledger.keep("posteriors", {{"means", means}, {"deviations", deviations}, {"error", error}});
  }
};

}  // namespace nnfuzz::valid_method
