// The three forms of DeepHunter's noise.
#include "transform/transform.h"

namespace nnfuzz::transforms {

Transform noise() {
  return {
      .name = "noise",
      .flag = "--noise",
      .help = "Gaussian deviation in levels; safe is 12, or 8 for thumbnails",
      .scale = {.unit = 0.1, .limits = {0, 1280}, .notch = 10},
      .extra = Extra::kKey,
      .default_range =
          [](const Preset& p) { return Range{0, p.thumbnail() && !p.wide ? 80 : 120}; },
      .describe = [](const Step& step) { return fmt::format("noise σ {:g}", step.value()); },
      .apply =
          [](const Step& step, const Canvas& canvas) {
            add_gaussian_noise(canvas.in, step.amount, step.key, canvas.out);
          },
  };
}

Transform smooth_noise() {
  return {
      .name = "smooth_noise",
      .family = "noise",
      .flag = "--smooth-noise",
      .help = "Levels that a smooth field may add; safe is 30, or 15 for thumbnails",
      .scale = {.unit = 0.1, .limits = {0, 2550}, .notch = 10},
      .extra = Extra::kField,
      // On a thumbnail, one cell of the field is as large as a bird's head.
      .default_range =
          [](const Preset& p) {
            return Range{0, p.wide ? 450 : p.thumbnail() ? 150 : 300};
          },
      .describe = [](const Step& step) { return fmt::format("smooth noise ±{:g}", step.value()); },
      .apply =
          [](const Step& step, const Canvas& canvas) {
            canvas.filters.add_field(canvas.in, canvas.field, step.amount, canvas.out);
          },
  };
}

Transform speckle() {
  return {
      .name = "speckle",
      .family = "noise",
      .flag = "--speckles",
      .help = "Pixels set at random; safe is 1% of the image",
      .scale = {.limits = {0, INT16_MAX}},
      .extra = Extra::kKey,
      .default_range =
          [](const Preset& p) {
            return Range{0,
                         std::min(p.shape.height * p.shape.width / (p.wide ? 50 : 100), INT16_MAX)};
          },
      .describe =
          [](const Step& step) {
            return fmt::format("{} speckle{}", step.amount, step.amount == 1 ? "" : "s");
          },
      .apply =
          [](const Step& step, const Canvas& canvas) {
            add_speckles(canvas.shape, canvas.in, step.amount, step.key, canvas.out);
          },
      .chance = 0.05,
      .sparse = true,
  };
}

}  // namespace nnfuzz::transforms
