// The transforms that move pixels.
#include <cstdlib>

#include "transform/transform.h"

namespace nnfuzz::transforms {
namespace {

int fixed_point(int64_t ten_thousandths) {
  return static_cast<int>(ten_thousandths * Affine::kOne / 10000);
}

std::string describe_shift(const Step& step) {
  std::string text = "shift";
  const auto along = [&](int count, const char* less, const char* more) {
    if (count == 0) return;
    text += fmt::format(" {:g}% {}", std::abs(count) / 100.0, count < 0 ? less : more);
  };
  along(step.amount, "left", "right");
  along(step.amount_y, "up", "down");
  return step.amount == 0 && step.amount_y == 0 ? "shift 0%" : text;
}

}  // namespace

Transform translation() {
  return {
      .name = "translation",
      .flag = "--shift",
      .help = "A share of the side; safe is 0.07",
      .scale = {.unit = 0.0001, .limits = {-5000, 5000}, .notch = 100},
      .extra = Extra::kAmountY,
      .default_range =
          [](const Preset& p) { return p.wide ? Range{-1100, 1100} : Range{-700, 700}; },
      .describe = describe_shift,
      .warp =
          [](const Step& step, Shape shape) {
            return Affine{.x0 = -fixed_point(int64_t{step.amount} * shape.width),
                          .y0 = -fixed_point(int64_t{step.amount_y} * shape.height)};
          },
  };
}

Transform scaling() {
  return {
      .name = "scaling",
      .flag = "--scale",
      .help = "A factor; safe is 0.9:1.1, or 0.1",
      .scale = {.unit = 0.0001, .neutral = 1, .limits = {-7500, 30000}, .notch = 100},
      .default_range =
          [](const Preset& p) { return p.wide ? Range{-3000, 2000} : Range{-1000, 1000}; },
      .describe = [](const Step& step) { return fmt::format("scale {:+g}%", 100 * step.value()); },
      .warp =
          [](const Step& step, Shape /*shape*/) {
            const int inverse = Affine::kOne * 10000 / (10000 + step.amount);
            return Affine{.xx = inverse, .yy = inverse};
          },
  };
}

Transform shear() {
  return {
      .name = "shear",
      .flag = "--shear",
      .help = "Sideways shift for each row down; safe is 0.15",
      .scale = {.unit = 0.0001, .limits = {-20000, 20000}, .notch = 100},
      .default_range =
          [](const Preset& p) { return p.wide ? Range{-6000, 6000} : Range{-1500, 1500}; },
      .describe = [](const Step& step) { return fmt::format("shear {:+g}", step.value()); },
      .warp = [](const Step& step, Shape) { return Affine{.xy = fixed_point(step.amount)}; },
  };
}

Transform rotation() {
  return {
      .name = "rotation",
      .flag = "--rotation",
      .help = "Degrees; safe is 15",
      .scale = {.unit = 0.01, .limits = {-18000, 18000}, .notch = 100},
      .default_range =
          [](const Preset& p) { return p.wide ? Range{-5000, 5000} : Range{-1500, 1500}; },
      .describe = [](const Step& step) { return fmt::format("rotate {:g}°", step.value()); },
      .warp = [](const Step& step, Shape) { return nnfuzz::rotation(step.amount); },
  };
}

}  // namespace nnfuzz::transforms
