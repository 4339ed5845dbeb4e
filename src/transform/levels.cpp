// The transforms that change every level alike.
#include "transform/transform.h"

namespace nnfuzz::transforms {

Transform brightness() {
  return {
      .name = "brightness",
      .flag = "--brightness",
      .help = "Levels out of 255; safe is 20",
      .scale = {.limits = {-255, 255}},
      .default_range = [](const Preset&) { return Range{-20, 20}; },
      .describe = [](const Step& step) { return fmt::format("brightness {:+g}", step.value()); },
      .apply =
          [](const Step& step, const Canvas& canvas) {
            scale_and_offset(canvas.in, 4096, step.amount, canvas.out);
          },
  };
}

Transform contrast() {
  return {
      .name = "contrast",
      .flag = "--contrast",
      .help = "A factor; safe is 0.8:1.2, or 0.2",
      .scale = {.unit = 0.001, .neutral = 1, .limits = {-1000, 3000}, .notch = 10},
      .default_range = [](const Preset& p) { return Range{p.wide ? -500 : -200, 200}; },
      .describe =
          [](const Step& step) { return fmt::format("contrast {:+g}%", 100 * step.value()); },
      .apply =
          [](const Step& step, const Canvas& canvas) {
            scale_and_offset(canvas.in, (1000 + step.amount) * 4096 / 1000, 0, canvas.out);
          },
  };
}

}  // namespace nnfuzz::transforms
