// The conditions of exposure and colour.
#include "transform/conditions/dose.h"

namespace nnfuzz::transforms {
namespace {

// Far less than a level, and enough to give black a hue and grey a saturation.
constexpr float kTrace = 1e-4F;

// HSV's V.
Plane value_of(const Planes& planes) {
  Plane value = planes[0];
  for (const Plane& plane : planes) value.at_least(plane);
  return value;
}

void darken(Dose& dose, Planes& planes) {
  const float gain = dose({{.8, .6, .42, .29, .19}, {.8, .62, .46, .33, .23}, 1});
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
  const float gain = dose({{1.15, 1.4, 1.75, 2.2, 2.9}, {1.15, 1.4, 1.7, 2.1, 2.7}, 1});
  const float flare = dose({{.01, .03, .06, .1, .15}, {.01, .03, .06, .1, .15}});
  for (Plane& plane : planes) plane.scale(gain, flare);
}

void tint(Dose& dose, Planes& planes) {
  const float cast = dose({{.05, .13, .23, .35, .5}, {.05, .13, .23, .35, .5}});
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
  gain.scale(1, dose({{.1, .2, .3, .4, .5}, {.05, .1, .15, .2, .3}})).clamp().divide(value);
  for (Plane& plane : planes) plane.multiply(gain);
}

void flatten(Dose& dose, const Canvas& canvas) {
  const float kept = dose({{.4, .3, .2, .1, .05}, {.75, .5, .4, .3, .15}, 1});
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
  gain.scale(dose({{.3, .1, 2, 5, 20}, {.3, .1, 1.5, 2, 2.5}, 1}),
             dose({{0, 0, 0, .1, .2}, {0, 0, 0, .1, .2}}));
  gain.clamp().divide(saturation);
  for (Plane& plane : planes) plane.add(value, -1).multiply(gain).add(value);
}

}  // namespace

Transform low_light() {
  return condition_row("real/low_light", "Darker, with the noise that brings", Cause::kLight,
                       on_planes<darken>);
}

Transform overexposure() {
  return condition_row("real/overexposure", "Too much light, so that highlights clip",
                       Cause::kLight, on_planes<overexpose>);
}

Transform white_balance() {
  return condition_row("real/white_balance", "A warm or cool cast", Cause::kLight, on_planes<tint>);
}

Transform daylight() {
  return condition_row("real/brightness", "Brighter throughout", Cause::kLight,
                       on_planes<brighten>);
}

Transform low_contrast() {
  return condition_row("real/contrast", "Flatter throughout", Cause::kLight, on_pixels<flatten>);
}

Transform saturate() {
  return condition_row("real/saturate", "Paler up to severity 2, and then gaudier", Cause::kLight,
                       on_planes<resaturate>);
}

}  // namespace nnfuzz::transforms
