// The conditions that a sensor's noise brings.
#include "transform/conditions/dose.h"

namespace nnfuzz::transforms {
namespace {

constexpr Levels kNoise{{.08, .12, .18, .26, .38}, {.04, .06, .08, .09, .10}};
// The light of one photon, which unlike their number has a value at severity 0.
constexpr Levels kPhoton{{1 / 60., 1 / 25., 1 / 12., 1 / 5., 1 / 3.},
                         {1 / 500., 1 / 250., 1 / 100., 1 / 75., 1 / 50.}};
constexpr Levels kStuck{{.03, .06, .09, .17, .27}, {.01, .02, .03, .05, .07}};
constexpr Levels kSpeckle{{.15, .2, .35, .45, .6}, {.06, .1, .12, .16, .2}};

void add_normal(Dose& dose, Planes& planes) {
  const float sigma = dose(kNoise);
  for (Plane& plane : planes) plane.add(dose.normal(dose.shape()), sigma);
}

void count_photons(Dose& dose, Planes& planes) {
  const float photon = dose(kPhoton);
  for (Plane& plane : planes) {
    // Poisson's quantiles by Cornish and Fisher: λ + z√λ + (z² - 1)/6, rounded. The last term is
    // faded out toward λ = 0, where it would light up black pixels.
    plane.scale(1 / photon);
    const Plane z = dose.normal(dose.shape());
    Plane skew = z;
    skew.multiply(z).scale(1 / 6.0F, -1 / 6.0F).multiply(Plane(plane).scale(4).clamp());
    plane.add(Plane(plane).root().multiply(z)).add(skew).round().scale(photon);
  }
}

void flip_values(Dose& dose, Planes& planes) {
  const float share = dose(kStuck);
  for (Plane& plane : planes) {
    Plane draw = dose.uniform(dose.shape());
    plane.multiply(Plane(draw).step(share / 2)).at_least(draw.step(1 - share / 2));
  }
}

void multiply_by_normal(Dose& dose, Planes& planes) {
  const float sigma = dose(kSpeckle);
  for (Plane& plane : planes) plane.multiply(dose.normal(dose.shape()).scale(sigma, 1));
}

}  // namespace

Transform gaussian_noise() {
  return condition_row("real/gaussian_noise", "Normal noise on every value", Cause::kSensor,
                       on_planes<add_normal>, [](const Dose& dose) {
                         return fmt::format("noise with a deviation of {:.0f} grey levels",
                                            255 * dose(kNoise));
                       });
}

Transform shot_noise() {
  return condition_row("real/shot_noise", "The Poisson noise of few photons", Cause::kSensor,
                       on_planes<count_photons>, [](const Dose& dose) {
                         return fmt::format("{:.0f} photons for a white pixel", 1 / dose(kPhoton));
                       });
}

Transform impulse_noise() {
  return condition_row("real/impulse_noise", "Values stuck at black or white", Cause::kSensor,
                       on_planes<flip_values>, [](const Dose& dose) {
                         return fmt::format("{} of the values stuck", percent(dose(kStuck), 0));
                       });
}

Transform speckle_noise() {
  return condition_row("real/speckle_noise", "Noise in proportion to the light", Cause::kSensor,
                       on_planes<multiply_by_normal>, [](const Dose& dose) {
                         return fmt::format("noise of {} of each value",
                                            percent(dose(kSpeckle), 0));
                       });
}

}  // namespace nnfuzz::transforms
