// Rain as a camera sees it. Each drop falls a long way during the exposure, so it is a thin and
// faint streak. Near ones are few, long and out of focus; far ones are many, and merge into a veil.
#include <cmath>

#include "transform/conditions/dose.h"

namespace nnfuzz::transforms {
namespace {

// In a square of the image's shorter side.
constexpr Levels kStreaks{{300, 750, 1500, 2600, 4200}, {25, 60, 110, 180, 280}};
constexpr Levels kVeil{{.04, .1, .19, .3, .43}, {.03, .08, .14, .22, .32}};
// These two are of the farthest streaks, in pixels.
constexpr Levels kStreakLength{{15, 15, 15, 15, 15}, {4, 4, 4, 4, 4}, {}};
constexpr Levels kStreakWidth{{.45, .45, .45, .45, .45}, {.5, .5, .5, .5, .5}, {}};

// Adds its opacity to `cover`. It fades toward both ends, and flickers as its drop wobbles.
void draw_streak(Dose& dose, float wind, float length, float width, float strength, Plane& cover) {
  const float draw = dose.between(0, 1);
  const float nearness = draw * draw * draw * draw * draw * draw;
  length *= dose.between(0.6F, 1.4F) * (1 + 3 * nearness);
  width *= 1 + 1.8F * nearness;
  // One that is thinner than a pixel is as wide as one, and fainter.
  const float spread = std::max(width, 1.0F);
  strength *= dose.between(0.25F, 1) * (0.45F + 0.3F * nearness) * width / spread;
  const float slope = wind + dose.between(-0.035F, 0.035F);
  const float x = dose.between(0, static_cast<float>(cover.width()));
  const float y = dose.between(-length / 2, static_cast<float>(cover.height()) + length / 2);
  const float wobbles = dose.between(1, 3);
  const int last_row = std::min(static_cast<int>(y + length / 2), cover.height() - 1);
  for (int row = std::max(static_cast<int>(y - length / 2), 0); row <= last_row; ++row) {
    const float along = 2 * (static_cast<float>(row) - y) / length;
    const float phase = wobbles * (along + 2);
    const float flicker = 0.7F + 0.6F * std::fabs(phase - std::floor(phase) - 0.5F);
    const float opacity = strength * flicker * std::max(1 - along * along, 0.0F);
    const float centre = x + slope * (static_cast<float>(row) - y);
    const int last = std::min(static_cast<int>(centre + spread), cover.width() - 1);
    for (int column = std::max(static_cast<int>(centre - spread), 0); column <= last; ++column) {
      const float off = std::fabs(static_cast<float>(column) - centre) / spread;
      cover.row(row)[column] += opacity * std::max(1 - off, 0.0F);
    }
  }
}

void add_rain(Dose& dose, Planes& planes) {
  const auto [height, width, channels] = dose.shape();
  const Plane gusts =
      dose.stretched(clouds(dose.texture().height, dose.texture().width, 2, dose.key()));
  const float wind = dose.between(-0.3F, 0.3F);
  const float length = dose.length(kStreakLength);
  const float thickness = dose.length(kStreakWidth);
  const float streaks = dose(kStreaks) * dose.squares();
  Plane cover(height, width, 0);
  for (int i = 0; static_cast<float>(i) < streaks; ++i)
    draw_streak(dose, wind, length, thickness, std::min(streaks - static_cast<float>(i), 1.0F),
                cover);
  cover.clamp(0, 0.8F);

  // Under cloud, the light is dimmer and the colours are paler.
  const float thick = dose(kVeil);
  Plane veil = gusts;
  veil.scale(0.6F * thick, 0.7F * thick);
  const Plane grey = luminance(planes);
  const float softness = dose.length({{.15, .3, .45, .65, .9}, {0, 0, .2, .3, .4}});
  constexpr std::array<float, 3> kMist{0.5, 0.53, 0.57};
  constexpr std::array<float, 3> kSky{0.86, 0.89, 0.93};
  for (size_t c = 0; c < planes.size(); ++c) {
    Plane& plane = planes[c];
    plane = gaussian(plane.scale(1 - thick / 2).add(grey, thick / 2), softness);
    plane.scale(1 - thick / 2).paint(veil, channel_of(kMist, planes, c));
    plane.paint(cover, channel_of(kSky, planes, c));
  }
}

}  // namespace

Transform rain() {
  return condition_row("real/rain", "Falling rain, under a grey sky", Cause::kWeather,
                       on_planes<add_rain>, [](const Dose& dose) {
                         return fmt::format("streaks of about {}, and {} of the contrast",
                                            pixels_text(dose.length(kStreakLength)),
                                            percent((1 - dose(kVeil) / 2) * (1 - dose(kVeil)), 0));
                       });
}

}  // namespace nnfuzz::transforms
