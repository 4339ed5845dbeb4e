// Tries the ranges of the mutations; see seed_checks.h.
#include <algorithm>

#include "base/error.h"
#include "base/random.h"
#include "setup/seed_checks.h"
#include "transform/mutator.h"

namespace nnfuzz {
namespace {

constexpr size_t kTrials = 64;

bool is_a_preset(const Transform& transform, Range range, Shape shape) {
  return std::ranges::any_of(std::array{false, true}, [&](bool wide) {
    const Range preset = transform.default_range({wide, shape});
    return range.low >= preset.low && range.high <= preset.high;
  });
}

}  // namespace

void check_ranges(const MutationSettings& settings, ImageSpan seeds, Console& console) {
  const Mutator mutator(seeds.shape, settings);
  Renderer renderer(seeds.shape);
  std::vector<uint8_t> image(seeds.shape.size());
  for (const Transform* transform : all_transforms()) {
    const Range range = settings.range(*transform);
    if (!range.enabled() || transform->warp != nullptr || is_condition(*transform)) continue;
    const bool chosen = !is_a_preset(*transform, range, seeds.shape);
    const auto mildest = static_cast<int16_t>(std::clamp(0, range.low, range.high));
    if (mildest == 0 && !chosen) continue;
    Random random(0);
    size_t drawn_refused = 0;
    size_t mildest_refused = 0;
    int least_change = 255;
    for (size_t trial = 0; trial < kTrials; ++trial) {
      const ConstPixels seed = seeds[trial * seeds.count / kTrials];
      Recipe recipe;
      recipe.add(mutator.draw(transform, random, recipe));
      const Difference drawn = renderer.render(seed, recipe, image);
      drawn_refused += settings.constraint.allows(drawn, image.size()) ? 0 : 1;
      recipe.slots[0].amount = mildest;
      const Difference mild = renderer.render(seed, recipe, image);
      mildest_refused += settings.constraint.allows(mild, image.size()) ? 0 : 1;
      least_change = std::min(least_change, mild.largest);
    }
    if (mildest_refused == kTrials) {
      throw InputError(
          "{}: the constraint refuses this whole range, whose mildest end moves a pixel by {} "
          "levels where it allows under {:g}; narrow the range, or raise --beta (1.01 allows all)",
          transform->flag, least_change, settings.constraint.beta * 255);
    }
    if (3 * drawn_refused > kTrials) {
      console.warn(
          fmt::format("{}: the constraint refuses {} of {} trials of this range, so its strong end "
                      "goes untested; raise --beta to let it through",
                      transform->flag, drawn_refused, kTrials));
    }
  }
}

}  // namespace nnfuzz
