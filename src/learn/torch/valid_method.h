// What the default method's two stages share: the warm-up, and the GAN that takes over from it.
#pragma once

#include <algorithm>

#include "learn/gan.h"
#include "learn/torch/training.h"

namespace nnfuzz::valid_method {

enum Branch { kGenerator, kEncoder, kDiscriminator, kWarmUpStep, kGanStep, kStatistics };

// Level, then down to zero over the last 30%.
inline double decay(double progress) { return std::clamp((1 - progress) / 0.3, 0.0, 1.0); }

inline at::Tensor squared_distances(const at::Tensor& a, const at::Tensor& b) {
  return (a - b).square().sum({1, 2, 3});
}

// What the warm-up hands on beside the generator.
struct Posteriors {
  at::Tensor means;       // of the noise that redraws each training image
  at::Tensor deviations;  // the same
  at::Tensor error;       // the mean squared distance of a redrawn image from its source

  Posteriors(const GanTask& task, at::Device device, Ledger& ledger)
      : means(at::zeros({std::ssize(task.samples.labels), task.info.noise_size}, device)),
        deviations(at::zeros_like(means)),
        error(at::zeros({}, device)) {
    ledger.keep("posteriors", {{"means", means}, {"deviations", deviations}, {"error", error}});
  }
};

}  // namespace nnfuzz::valid_method
