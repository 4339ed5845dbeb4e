// The conditions that blur or bend an image on its way to the sensor.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "transform/conditions/dose.h"

namespace nnfuzz::transforms {
namespace {

constexpr Levels kSoftness{{1, 2, 3, 4, 6}, {.4, .6, .7, .8, 1}};
// CIFAR-10-C's first three discs are under a pixel wide, and so do nothing.
constexpr Levels kDiscRadius{{3, 4, 6, 8, 10}, {0, 0, 0, 1, 1.5}};
constexpr Levels kDiscSoftness{{.1, .5, .5, .5, .5}, {.4, .5, .6, .2, .1}};
constexpr Levels kShakeFading{{3, 5, 8, 12, 15}, {1, 1.5, 2, 2, 2.5}};
constexpr Levels kZoom{{.11, .15, .20, .24, .30}, {.06, .11, .15, .20, .25}};
constexpr Levels kGlassReach{{1, 2, 2, 3, 4}, {1, 1, 1, 1, 1}, {}};
constexpr Levels kGlassPasses{{2, 1, 3, 2, 2}, {1, 1, 1, 2, 2}};
constexpr Levels kRippleStrength{{14, 18.2, 23.8, 28, 33.6}, {0, 1.6, 2.56, 3.2, 3.2}};
constexpr Levels kRippleWidth{{2.24, 2.24, 2.24, 2.24, 2.24}, {6.4, 6.4, 1.92, 1.28, .96}, {}};
constexpr Levels kRippleJitter{{}, {2.56, 2.24, 1.92, 1.6, .96}};

void soften(Dose& dose, Planes& planes) {
  const float sigma = dose.length(kSoftness);
  for (Plane& plane : planes) plane = gaussian(plane, sigma);
}

void defocus(Dose& dose, Planes& planes) {
  const float radius = dose.length(kDiscRadius);
  const float sigma = dose(kDiscSoftness);
  for (Plane& plane : planes) plane = gaussian(disc_blur(plane, radius), sigma, 1);
}

void shake(Dose& dose, Planes& planes) {
  const float radius = dose.length({{10, 15, 15, 15, 20}, {6, 6, 6, 8, 9}});
  const float sigma = dose.length(kShakeFading);
  const Direction direction(dose.between(-45, 45));
  for (Plane& plane : planes) plane = streak(plane, direction, 2 * radius, sigma);
}

void rush(Dose& dose, Planes& planes) {
  const float last = dose(kZoom);
  const int steps = std::lround(dose({{11, 15, 10, 12, 10}, {6, 11, 15, 20, 25}, {}}));
  for (Plane& plane : planes) {
    Plane sum = plane;
    for (int i = 0; i <= steps; ++i)
      sum.add(resized(plane, plane.height(), plane.width(), 1 + last * i / steps));
    plane = sum.scale(1.0F / (steps + 2));
  }
}

// Where each pixel comes from, once each has taken a neighbour's place, from the last to the first.
std::vector<uint32_t> scatter(Shape shape, float reach, float passes, uint64_t key) {
  std::vector<uint32_t> source(static_cast<size_t>(shape.height) * shape.width);
  std::iota(source.begin(), source.end(), 0);
  const int border = static_cast<int>(std::ceil(reach));
  // A part of a pass, or of a pixel's reach, is a chance of it.
  const auto odds = [](float share) {
    return static_cast<uint64_t>(std::min(share, 1.0F) * 65536);
  };
  const uint64_t further = odds(reach - (border - 1));
  Random random(key);
  for (int pass = 0; pass < passes; ++pass) {
    const uint64_t moves = odds(passes - pass);
    for (int y = shape.height - border; y > border; --y) {
      for (int x = shape.width - border; x > border; --x) {
        const uint64_t bits = random.next();
        if ((bits & 0xffff) >= moves) continue;
        const int far = border - ((bits >> 16 & 0xffff) < further ? 0 : 1);
        const auto offset = [&](uint64_t part) {
          return static_cast<int>(part * 2 * far >> 16) - far;
        };
        source[y * shape.width + x] =
            source[(y + offset(bits >> 48)) * shape.width + x + offset(bits >> 32 & 0xffff)];
      }
    }
  }
  return source;
}

void frost_glass(Dose& dose, Planes& planes) {
  const float sigma = dose.length({{.7, .9, 1, 1.1, 1.5}, {.05, .25, .4, .25, .4}});
  const float reach = dose.length(kGlassReach);
  const float passes = dose(kGlassPasses);
  const std::vector<uint32_t> source = scatter(dose.shape(), reach, passes, dose.key());
  for (Plane& plane : planes) {
    const Plane soft = gaussian(plane, sigma);
    std::ranges::transform(source, plane.row(0), [&](uint32_t i) { return soft.row(0)[i]; });
    plane = gaussian(plane, sigma);
  }
}

void ripple(Dose& dose, Planes& planes) {
  const float strength = dose.length(kRippleStrength);
  const float sigma = dose(kRippleWidth);
  const float jitter = dose.length(kRippleJitter);
  const auto [height, width, channels] = dose.shape();
  const auto places = [&](float across, float down) {
    // The affine map that moves three corners of the middle two thirds by up to `jitter`.
    const float corner = dose.between(-jitter, jitter);
    const float beside = dose.between(-jitter, jitter) - corner;
    const float below = dose.between(-jitter, jitter) - corner;
    const Plane noise = dose.uniform(dose.texture()).scale(2, -1);
    Plane all = Plane::ramp(height, width, corner - (beside + below) / 4,
                            across + 1.5F * beside / width, down + 1.5F * below / height);
    all.add(dose.stretched(gaussian(noise, sigma, std::lround(3 * sigma))), strength);
    return all;
  };
  const Plane x = places(1, 0);
  const Plane y = places(0, 1);
  for (Plane& plane : planes) plane = sample(plane, x, y);
}

std::string softness_text(float sigma) {
  return "a blur with a deviation of " + pixels_text(sigma);
}

std::string defocus_text(const Dose& dose) {
  const float radius = dose.length(kDiscRadius);
  return radius < 1 ? softness_text(dose(kDiscSoftness))
                    : "a blur with a radius of " + pixels_text(radius);
}

std::string ripple_text(const Dose& dose) {
  // The deviation of uniform noise, once a Gaussian of unit width has smoothed it.
  constexpr float kSmoothed = 0.163F;
  const float jitter = dose.length(kRippleJitter);
  const float ripples = kSmoothed * dose.length(kRippleStrength) / dose(kRippleWidth);
  return jitter > ripples ? "corners moved by up to " + pixels_text(jitter)
                          : "ripples of about " + pixels_text(ripples);
}

}  // namespace

Transform gaussian_blur() {
  return condition_row("real/gaussian_blur", "A soft lens", Cause::kOptics, on_planes<soften>,
                       [](const Dose& dose) { return softness_text(dose.length(kSoftness)); });
}

Transform defocus_blur() {
  return condition_row("real/defocus_blur", "Out of focus", Cause::kOptics, on_planes<defocus>,
                       defocus_text);
}

Transform motion_blur() {
  return condition_row("real/motion_blur", "The camera moves sideways", Cause::kOptics,
                       on_planes<shake>, [](const Dose& dose) {
                         return "a smear that fades over " +
                                pixels_text(2 * dose.length(kShakeFading));
                       });
}

Transform zoom_blur() {
  return condition_row("real/zoom_blur", "The camera moves forward", Cause::kOptics,
                       on_planes<rush>, [](const Dose& dose) {
                         return fmt::format("a zoom of {} during the exposure",
                                            percent(dose(kZoom), 0));
                       });
}

Transform glass_blur() {
  return condition_row("real/glass_blur", "Through frosted glass", Cause::kOptics,
                       on_planes<frost_glass>, [](const Dose& dose) {
                         return "pixels scattered by up to " +
                                pixels_text(dose.length(kGlassReach) * dose(kGlassPasses));
                       });
}

Transform elastic_transform() {
  return condition_row("real/elastic_transform", "Small ripples", Cause::kOptics, on_planes<ripple>,
                       ripple_text);
}

}  // namespace nnfuzz::transforms
