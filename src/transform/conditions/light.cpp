// The conditions of exposure and colour.
#include "transform/conditions/dose.h"

namespace nnfuzz::transforms {
namespace {

// Far less than a level, and enough to give black a hue and grey a saturation.
constexpr float kTrace = 1e-4F;

constexpr Levels kDarkGain{{.8, .6, .42, .29, .19}, {.8, .62, .46, .33, .23}, 1};
constexpr Levels kBrightGain{{1.15, 1.4, 1.75, 2.2, 2.9}, {1.15, 1.4, 1.7, 2.1, 2.7}, 1};
constexpr Levels kCast{{.05, .13, .23, .35, .5}, {.05, .13, .23, .35, .5}};
constexpr Levels kLift{{.1, .2, .3, .4, .5}, {.05, .1, .15, .2, .3}};
constexpr Levels kContrast{{.4, .3, .2, .1, .05}, {.75, .5, .4, .3, .15}, 1};
constexpr Levels kSaturation{{.3, .1, 2, 5, 20}, {.3, .1, 1.5, 2, 2.5}, 1};

// Pixel values are about the light to the power of 1/2.2.
std::string in_stops(float gain) {
  return fmt::format("{:.1f} stops {} (pixel values times {:.2f})",
                     std::fabs(2.2 * std::log2(gain)), gain < 1 ? "darker" : "brighter", gain);
}

// HSV's V.
Plane value_of(const Planes& planes) {
  Plane value = planes[0];
  for (const Plane& plane : planes) value.at_least(plane);
  return value;
}

void darken(Dose& dose, Planes& planes) {
  const float gain = dose(kDarkGain);
  const float grain = dose({{.012, .024, .04, .055, .068}, {.008, .015, .024, .032, .04}});
  // A camera's processing leaves fine grain in the brightness, and fainter blotches in the colour.
  Plane spread = luminance(planes);
  spread.scale(gain, 0.1F).root().scale(grain);
  const Plane shared = dose.stretched(dose.normal(dose.texture()));
  for (Plane& plane : planes) {
    Plane noise = shared;
    if (planes.size() == 3)
      noise.add(dose.stretched(gaussian(dose.normal(dose.texture()), 1, 2)), 1.2F);
    plane.scale(gain).add(noise.multiply(spread));
  }
}

void overexpose(Dose& dose, Planes& planes) {
  const float gain = dose(kBrightGain);
  const float flare = dose({{.01, .03, .06, .1, .15}, {.01, .03, .06, .1, .15}});
  for (Plane& plane : planes) plane.scale(gain, flare);
}

void tint(Dose& dose, Planes& planes) {
  const float cast = dose(kCast);
  // Along the line from warm to cool light, and a little off it, as fluorescent lamps are.
  const float warmth = dose.sign() * cast;
  const float green = dose.between(-0.3F, 0.3F) * cast;
  const std::array<float, 3> gains{1 + warmth, 1 + green, 1 - warmth};
  for (size_t c = 0; c < planes.size(); ++c) planes[c].scale(channel_of(gains, planes, c));
}

void brighten(Dose& dose, Planes& planes) {
  for (Plane& plane : planes) plane.scale(1, kTrace);
  const Plane value = value_of(planes);
  Plane gain = value;
  gain.scale(1, dose(kLift)).clamp().divide(value);
  for (Plane& plane : planes) plane.multiply(gain);
}

void flatten(Dose& dose, const Canvas& canvas) {
  const float kept = dose(kContrast);
  Planes planes = to_planes(canvas.shape, canvas.in);
  for (size_t c = 0; c < planes.size(); ++c) {
    uint64_t sum = 0;
    for (size_t i = c; i < canvas.in.size(); i += planes.size()) sum += canvas.in[i];
    planes[c].scale(kept, (1 - kept) * static_cast<float>(sum / 255.0 / planes[c].size()));
  }
  to_pixels(planes, canvas.out);
}

void resaturate(Dose& dose, Planes& planes) {
  if (planes.size() == 1) return;
  planes[0].scale(1, kTrace);
  const Plane value = value_of(planes);
  Plane least = planes[0];
  least.at_most(planes[1]).at_most(planes[2]);
  Plane saturation = value;
  saturation.add(least, -1).divide(value);
  Plane gain = saturation;
  gain.scale(dose(kSaturation), dose({{0, 0, 0, .1, .2}, {0, 0, 0, .1, .2}}));
  gain.clamp().divide(saturation);
  for (Plane& plane : planes) plane.add(value, -1).multiply(gain).add(value);
}

}  // namespace

Transform low_light() {
  return condition_row("real/low_light", "Darker, with the noise that brings", Cause::kLight,
                       on_planes<darken>,
                       [](const Dose& dose) { return in_stops(dose(kDarkGain)); });
}

Transform overexposure() {
  return condition_row("real/overexposure", "Too much light, so that highlights clip",
                       Cause::kLight, on_planes<overexpose>,
                       [](const Dose& dose) { return in_stops(dose(kBrightGain)); });
}

Transform white_balance() {
  return condition_row("real/white_balance", "A warm or cool cast", Cause::kLight, on_planes<tint>,
                       [](const Dose& dose) {
                         return fmt::format("red and blue {} off, in opposite directions",
                                            percent(dose(kCast), 0));
                       });
}

Transform daylight() {
  return condition_row("real/brightness", "Brighter throughout", Cause::kLight, on_planes<brighten>,
                       [](const Dose& dose) {
                         return fmt::format("{:.0f} grey levels brighter", 255 * dose(kLift));
                       });
}

Transform low_contrast() {
  return condition_row("real/contrast", "Flatter throughout", Cause::kLight, on_pixels<flatten>,
                       [](const Dose& dose) {
                         return fmt::format("{} of the contrast", percent(dose(kContrast), 0));
                       });
}

Transform saturate() {
  return condition_row("real/saturate", "Paler up to severity 2, and then gaudier", Cause::kLight,
                       on_planes<resaturate>, [](const Dose& dose) {
                         return fmt::format("{:.3g} times the saturation", dose(kSaturation));
                       });
}

}  // namespace nnfuzz::transforms
