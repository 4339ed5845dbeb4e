// Drops on the lens: water up to severity 3, and mud from 4.
#include <algorithm>
#include <numeric>

#include "transform/conditions/dose.h"

namespace nnfuzz::transforms {
namespace {

constexpr int kFurthest = 20;

Plane box_blur(const Plane& plane) {
  std::array<Tap, 9> taps{};
  for (int i = 0; i < 9; ++i) taps[i] = {i % 3 - 1, i / 3 - 1, 1 / 9.0F};
  return convolve(plane, taps);
}

// To the nearest rim of a drop, in steps along and across pixels.
Plane distance_to_rims(const Plane& drops) {
  // A rim is a drop's outermost pixels.
  constexpr Tap kNeighbours[] = {{0, 0, 4}, {1, 0, -1}, {0, 1, -1}, {-1, 0, -1}, {0, -1, -1}};
  Plane distance = convolve(Plane(drops).step(1e-6F), kNeighbours);
  distance.step(0.5F).scale(-kFurthest, kFurthest);
  const int width = distance.width();
  // Downward and to the right; then the same, on the plane turned round.
  for (int pass = 0; pass < 2; ++pass) {
    for (int y = 0; y < distance.height(); ++y) {
      float* row = distance.row(y);
      const float* above = distance.row(std::max(y - 1, 0));
      for (int x = 0; x < width; ++x) {
        const int left = std::max(x - 1, 0);
        const float diagonal = std::min(above[left], above[std::min(x + 1, width - 1)]);
        row[x] = std::min({row[x], row[left] + 1, above[x] + 1, diagonal + 1.4F});
      }
    }
    std::reverse(distance.row(0), distance.row(0) + distance.size());
  }
  return distance;
}

// Each whole value becomes the share of the values that are no larger, the least not counted.
void equalize(Plane& plane) {
  const std::span<float> values(plane.row(0), plane.size());
  std::array<int, kFurthest + 1> counts{};
  for (const float value : values) ++counts[static_cast<int>(value)];
  *std::ranges::find_if(counts, std::identity()) = 0;
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  for (float& value : values)
    value = counts[static_cast<int>(value)] / std::max<float>(counts.back(), 1);
}

// Brightest on the side of each drop that faces the light.
Plane glints(const Plane& drops) {
  constexpr Tap kEmboss[] = {{-1, -1, -2}, {0, -1, -1}, {-1, 0, -1}, {0, 0, 1},
                             {1, 0, 1},    {0, 1, 1},   {1, 1, 2}};
  Plane relief = box_blur(distance_to_rims(drops));
  equalize(relief);
  relief = box_blur(convolve(relief, kEmboss).clamp());
  relief.multiply(drops);
  return relief.scale(1 / std::max(relief.extremes().second, 1e-6F));
}

constexpr Levels kDropWidth{{4, 3, 2, 1, 1}, {.7, .8, 1, .7, .5}, {}};
constexpr Levels kMud{{0, 0, 0, 1, 1}, {0, 0, 0, 1, 1}};

void splash(Dose& dose, Planes& planes) {
  Plane liquid = dose.normal(dose.texture());
  liquid.scale(dose({{.3, .3, .3, .3, .4}, {.1, .1, .3, .1, .1}, {}}),
               dose({{.65, .65, .65, .65, .67}, {.62, .65, .65, .65, .65}, {}}));
  liquid = gaussian(liquid, dose(kDropWidth));
  liquid.zero_below(dose({{.69, .68, .68, .65, .65}, {.7, .7, .69, .69, .68}, {}}));
  // ImageNet-C has .6 at severity 1, where these rims, which are not Canny's, glint more than its
  // own.
  if (const float water = dose({{.54, .6, .5, 0, 0}, {.5, .5, .5, 0, 0}}); water > 0) {
    constexpr std::array<float, 3> kTurquoise{175 / 255.0, 238 / 255.0, 238 / 255.0};
    const Plane layer = dose.stretched(glints(liquid));
    for (size_t c = 0; c < planes.size(); ++c)
      planes[c].add(layer, water * channel_of(kTurquoise, planes, c));
  }
  if (const float mud = dose(kMud); mud > 0) {
    constexpr std::array<float, 3> kBrown{63 / 255.0, 42 / 255.0, 20 / 255.0};
    const float sigma = dose({{1.5, 1.5, 1.5, 1.5, 1.5}, {.6, .6, .6, .6, .6}, {}});
    const Plane cover =
        dose.stretched(gaussian(liquid.step(1e-6F), sigma).zero_below(0.8F).scale(mud));
    for (size_t c = 0; c < planes.size(); ++c)
      planes[c].paint(cover, channel_of(kBrown, planes, c));
  }
}

}  // namespace

Transform spatter() {
  return condition_row("real/spatter", "Water on the lens, and from 4 mud", Cause::kWeather,
                       on_planes<splash>, [](const Dose& dose) {
                         return fmt::format("splashes of {}, about {} across",
                                            dose(kMud) < 0.5F ? "water" : "mud",
                                            pixels_text(4 * dose.length(kDropWidth)));
                       });
}

}  // namespace nnfuzz::transforms
