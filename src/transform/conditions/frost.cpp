// Frost on the lens. ImageNet-C blends in photos of frost; this draws it, and needs none.

#include "transform/conditions/dose.h"

namespace nnfuzz::transforms {
namespace {

constexpr Levels kIceCover{{.4, .6, .7, .7, .75}, {.2, .3, .4, .4, .45}};
constexpr Levels kSeenThroughIce{{1, .8, .7, .65, .6}, {1, 1, .9, .85, .75}, 1};

// A needle of ice, with shorter ones that branch off it at the 60 degrees of a crystal.
void grow(Plane& ice, Dose& dose, float x, float y, float angle, float length, int depth) {
  const Direction along(angle > 180 ? angle - 360 : angle < -180 ? angle + 360 : angle);
  const float shine = dose.between(0.15F, 0.3F) * (1 + depth);
  for (int i = 0; i < length; ++i, x += along.x, y += along.y) {
    if (x < 0 || y < 0 || x >= ice.width() || y >= ice.height()) continue;
    ice.row(static_cast<int>(y))[static_cast<int>(x)] += shine;
    if (depth == 0 || i % 3 != 2) continue;
    const float turn = 60 * dose.sign();
    const float share = dose.between(0.2F, 0.6F);
    grow(ice, dose, x, y, angle + turn, (length - i) * share, depth - 1);
  }
}

void add_frost(Dose& dose, Planes& planes) {
  const Shape texture = dose.texture();
  const float longest = dose({{60, 60, 60, 60, 60}, {14, 14, 14, 14, 14}, {}});
  Plane ice(texture.height, texture.width, 0);
  const int crystals = 1 + static_cast<int>(texture.size() / (10 * longest));
  for (int i = 0; i < crystals; ++i) {
    const float x = dose.between(0, texture.width);
    const float y = dose.between(0, texture.height);
    const float angle = dose.between(-180, 180);
    grow(ice, dose, x, y, angle, longest * dose.between(0.3F, 1), 2);
  }
  ice = gaussian(ice.clamp(), 0.7F, 2).scale(0.5F, 0.38F);
  ice.add(clouds(texture.height, texture.width, 1.5F, dose.key()), 0.4F);
  ice.add(gaussian(dose.normal(texture), 0.6F, 1), 0.04F);
  const Plane layer = dose.stretched(ice.clamp());

  constexpr std::array<float, 3> kBluish{0.88, 0.98, 1.05};
  const float kept = dose(kSeenThroughIce);
  const float cover = dose(kIceCover);
  for (size_t c = 0; c < planes.size(); ++c)
    planes[c].scale(kept).add(layer, cover * channel_of(kBluish, planes, c));
}

}  // namespace

Transform frost() {
  return condition_row(
      "real/frost", "Ice on the lens", Cause::kWeather, on_planes<add_frost>, [](const Dose& dose) {
        return fmt::format("ice at {} strength, over {} of the contrast",
                           percent(dose(kIceCover), 0), percent(dose(kSeenThroughIce), 0));
      });
}

}  // namespace nnfuzz::transforms
