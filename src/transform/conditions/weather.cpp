// The conditions in the air: fog and snow, and the rain of stored runs.
#include <algorithm>

#include "transform/conditions/dose.h"

namespace nnfuzz::transforms {
namespace {

constexpr Levels kFogDensity{{1.5, 2, 2.5, 2.5, 3}, {.2, .5, .75, 1, 1.5}};
constexpr Levels kFogDecay{{2, 2, 1.7, 1.5, 1.4}, {3, 3, 2.5, 2, 1.75}, {}};
constexpr Levels kDashHaze{{.03, .09, .17, .27, .4}, {.03, .08, .14, .22, .32}};
constexpr Levels kFlakeFading{{4, 4, 8, 8, 12}, {3, 4, 4, 6, 12}, {}};
constexpr Levels kSeenThroughSnow{{.8, .7, .7, .65, .55}, {.95, .9, .9, .85, .8}, 1};

void add_fog(Dose& dose, Planes& planes) {
  const float density = dose(kFogDensity);
  const float decay = dose(kFogDecay);
  const Plane cloud =
      dose.stretched(clouds(dose.texture().height, dose.texture().width, decay, dose.key()));
  float brightest = 0;
  for (const Plane& plane : planes) brightest = std::max(brightest, plane.extremes().second);
  for (Plane& plane : planes) plane.add(cloud, density).scale(brightest / (brightest + density));
}

void add_dashes(Dose& dose, Planes& planes) {
  const float drops = dose({{.002, .005, .01, .017, .028}, {.004, .01, .018, .028, .04}});
  const float length = dose({{6, 7, 8, 9, 10}, {1.5, 1.8, 2, 2.2, 2.5}, {}});
  const float shine = dose({{.3, .42, .55, .65, .75}, {.25, .35, .45, .55, .65}, {}});
  const float haze = dose(kDashHaze);
  const float softness = dose.length({{.2, .4, .6, .9, 1.3}, {0, 0, .2, .3, .4}});
  // The drops with the highest draws are the nearest, and so the brightest.
  Plane layer = dose.uniform(dose.texture());
  layer.scale(1 / drops, 1 - 1 / drops).clamp().root();
  layer = streak(layer, Direction(dose.between(70, 110)), 2 * length, length);
  layer = dose.stretched(gaussian(layer, 0.45F, 1).scale(2.2F * length * shine).clamp(0, 0.85F));
  for (Plane& plane : planes) {
    plane = gaussian(plane, softness);
    plane.scale(1 - haze, 0.45F * haze).paint(layer, 0.9F);
  }
}

void add_snow(Dose& dose, Planes& planes) {
  const Shape texture = dose.texture();
  Plane layer = dose.normal(texture);
  layer.scale(dose({{.3, .3, .3, .3, .3}, {.2, .2, .3, .3, .3}, {}}),
              dose({{.1, .2, .55, .55, .55}, {.1, .1, .15, .25, .3}, {}}));
  layer = resized(layer, texture.height, texture.width,
                  dose({{3, 2, 4, 4.5, 2.5}, {1, 1, 1.75, 2.25, 1.25}, {}}));
  layer.zero_below(dose({{.5, .5, .9, .85, .85}, {.6, .5, .55, .6, .65}, {}})).clamp();
  layer = streak(layer, Direction(dose.between(-135, -45)),
                 2 * dose({{10, 12, 12, 12, 12}, {8, 10, 10, 12, 14}, {}}), dose(kFlakeFading));
  Plane turned = layer;
  std::reverse(turned.row(0), turned.row(0) + turned.size());
  layer = dose.stretched(layer.add(turned));

  const float kept = dose(kSeenThroughSnow);
  Plane glare = luminance(planes);
  glare.scale(1.5F, 0.5F);
  for (Plane& plane : planes) {
    Plane lit = plane;
    plane.scale(kept).add(lit.at_least(glare), 1 - kept).add(layer, dose.onset());
  }
}

}  // namespace

Transform fog() {
  return condition_row(
      "real/fog", "Patchy fog", Cause::kWeather, on_planes<add_fog>, [](const Dose& dose) {
        return fmt::format("{} of the contrast, in {} fog", percent(1 / (1 + dose(kFogDensity)), 0),
                           dose(kFogDecay) < 1.6F ? "patchy" : "smooth");
      });
}

// That of run formats 2 to 5.
Transform dashed_rain() {
  Transform row = condition_row("real/dashed_rain", "", Cause::kWeather, on_planes<add_dashes>,
                                [](const Dose& dose) {
                                  return fmt::format("short streaks, and {} of the contrast",
                                                     percent(1 - dose(kDashHaze), 0));
                                });
  row.family = "real/rain";
  return row;
}

Transform snow() {
  return condition_row("real/snow", "Falling snow, and its glare", Cause::kWeather,
                       on_planes<add_snow>, [](const Dose& dose) {
                         return fmt::format("flakes that trail for about {}, and {} glare",
                                            pixels_text(2 * dose.length(kFlakeFading)),
                                            percent(1 - dose(kSeenThroughSnow), 0));
                       });
}

}  // namespace nnfuzz::transforms
