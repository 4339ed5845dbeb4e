#include "transform/transform.h"

namespace nnfuzz::transforms {

Transform blur() {
  return {
      .name = "blur",
      .flag = "--blur",
      .help = "Gaussian deviation in pixels; safe is 1, or 0.5 for thumbnails",
      .scale = {.unit = 0.01, .limits = {0, 800}, .notch = 10},
      .default_range =
          [](const Preset& p) {
            return Range{0, p.wide ? 200 : p.thumbnail() ? 50 : 100};
          },
      .describe = [](const Step& step) { return fmt::format("blur {:g} px", step.value()); },
      .apply =
          [](const Step& step, const Canvas& canvas) {
            canvas.filters.blur(canvas.in, step.amount, canvas.out);
          },
      .chance = 0.25,
      .weakest_retry = 20,
  };
}

}  // namespace nnfuzz::transforms
