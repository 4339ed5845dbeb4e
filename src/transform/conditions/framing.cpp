// The conditions of where the camera points, and what is in its way.
#include <algorithm>
#include <cmath>

#include "transform/conditions/dose.h"

namespace nnfuzz::transforms {
namespace {

// A photo is enlarged until it fills the frame again, since a smeared border is nothing that a
// camera makes. A thumbnail has too few pixels to lose, and repeats its edge instead.
constexpr Levels kRefilled{{1, 1, 1, 1, 1}, {}, {}};

constexpr Levels kDegrees{{3, 8, 15, 24, 36}, {3, 8, 14, 21, 30}};
constexpr Levels kShift{{.04, .1, .18, .28, .4}, {.03, .07, .11, .16, .22}};
constexpr Levels kReach{{.1, .22, .34, .44, .52}, {.12, .2, .28, .36, .44}};

int fixed(float value) { return static_cast<int>(std::lround(value * Affine::kOne)); }

Affine turn(const Step& step, Extent extent) {
  Dose dose(step, extent);
  const Shape shape = extent.shape;
  const Direction to(dose.sign() * dose(kDegrees));
  const auto [least, most] = std::minmax(shape.height, shape.width);
  const float zoom =
      1 + dose(kRefilled) * std::min(to.x + std::fabs(to.y) * most / least - 1, 0.6F);
  const int cos = fixed(to.x / zoom);
  const int sin = fixed(to.y / zoom);
  return {.xx = cos, .xy = -sin, .yx = sin, .yy = cos};
}

Affine aim_aside(const Step& step, Extent extent) {
  Dose dose(step, extent);
  const Shape shape = extent.shape;
  // The centre moves by this share of the frame.
  const float shift = dose(kShift);
  const Direction to(dose.between(-180, 180));
  const float zoom = 1 + dose(kRefilled) * 2 * shift * std::max(std::fabs(to.x), std::fabs(to.y));
  return {.xx = fixed(1 / zoom),
          .x0 = fixed(shift * to.x * shape.width / zoom),
          .yy = fixed(1 / zoom),
          .y0 = fixed(shift * to.y * shape.height / zoom)};
}

template <Affine (*kMap)(const Step&, Extent)>
Transform moving_row(std::string_view name, const char* help,
                     std::string (*in_units)(const Dose&)) {
  Transform row = condition_row(
      name, help, Cause::kFraming,
      [](const Step& step, const Canvas& canvas) {
        if (step.amount == 0) {
          std::ranges::copy(canvas.in, canvas.out.begin());
        } else {
          canvas.filters.warp(canvas.in, kMap(step, canvas), canvas.out);
        }
      },
      in_units);
  row.moves = kMap;
  return row;
}

// Something near the lens, and so out of focus, reaches in from one side.
Plane obstacle(Dose& dose) {
  const float reach = dose(kReach);
  const Direction from(dose.between(-180, 180));
  const float breadth = reach * dose.between(0.8F, 1.1F);
  const auto [height, width, channels] = dose.shape();
  // From the point where it crosses the frame's edge, in its own half-axes.
  const float edge = 0.5F / std::max(std::fabs(from.x), std::fabs(from.y));
  const auto axis = [&](float x, float y, float origin, float size) {
    Plane along = Plane::ramp(height, width, (-(x + y) / 2 - origin) / size, x / width / size,
                              y / height / size);
    along.multiply(along);
    return along;
  };
  Plane cover = axis(from.x, from.y, edge, reach + edge - 0.5F);
  cover.add(axis(-from.y, from.x, 0, breadth)).root();
  const float sharpness = reach / 0.04F;
  cover.scale(-sharpness, sharpness).clamp();
  return cover;
}

void block(Dose& dose, Planes& planes) {
  const Plane cover = obstacle(dose);
  const float shade = dose.between(0.08F, 0.55F);
  const float warmth = dose.between(-0.1F, 0.3F);
  const std::array<float, 3> colour{shade * (1 + warmth), shade, shade * (1 - warmth)};
  for (size_t c = 0; c < planes.size(); ++c) planes[c].paint(cover, channel_of(colour, planes, c));
}

}  // namespace

Transform tilt() {
  return moving_row<turn>("real/tilt", "The camera is not level", [](const Dose& dose) {
    return fmt::format("tilted by {:.0f} degrees", dose(kDegrees));
  });
}

Transform off_centre() {
  return moving_row<aim_aside>(
      "real/off_centre", "The camera points to one side", [](const Dose& dose) {
        return fmt::format("aimed {} of the frame aside", percent(dose(kShift), 0));
      });
}

Transform occlusion() {
  Transform row = condition_row("real/occlusion", "Something is in the way", Cause::kFraming,
                                on_planes<block>, [](const Dose& dose) {
                                  return fmt::format("an obstacle reaches {} of the way in",
                                                     percent(dose(kReach), 0));
                                });
  row.covers = [](const Step& step, Extent extent) {
    Dose dose(step, extent);
    return obstacle(dose);
  };
  return row;
}

}  // namespace nnfuzz::transforms
