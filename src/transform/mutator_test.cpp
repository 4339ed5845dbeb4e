#include "transform/mutator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace nnfuzz {
namespace {

using Bytes = std::vector<uint8_t>;

// A bright disc with a soft edge.
Bytes disc(Shape shape) {
  Bytes pixels(shape.size());
  for (size_t i = 0; i < pixels.size(); ++i) {
    const auto [y, x] = std::div(static_cast<int>(i / shape.channels), shape.width);
    pixels[i] =
        static_cast<uint8_t>(std::clamp(400 - 50 * std::hypot(x - 12, y - 14), 10.0, 240.0));
  }
  return pixels;
}

class MutatorTest : public testing::TestWithParam<bool> {
 protected:
  // Checks a mutant with arithmetic of its own, and that its recipe rebuilds it.
  void check(const Recipe& recipe, Drawn change) {
    if (!change) return;
    Renderer renderer(shape);
    Bytes rebuilt(shape.size());
    renderer.render(seed, recipe, rebuilt);
    ASSERT_EQ(rebuilt, image);
    ASSERT_LE(std::ranges::count_if(recipe.steps(), is_warp), 1);
    int changed = 0;
    int largest = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < image.size(); ++i) {
      const int gap = std::abs(image[i] - renderer.reference()[i]);
      changed += gap > 0 ? 1 : 0;
      largest = std::max(largest, gap);
      total += gap;
    }
    ASSERT_TRUE(changed < 0.02 * static_cast<double>(image.size()) || largest < 51);
    ASSERT_EQ(total, change);
    for (const Step& step : recipe.steps()) {
      ASSERT_GE(step.amount, settings.range(*step.transform).low);
      ASSERT_LE(step.amount, settings.range(*step.transform).high);
      kinds.insert(step.transform);
    }
  }

  Shape shape{28, 26, 3};
  MutationSettings settings = default_mutation({GetParam(), shape});
  Bytes seed = disc(shape);
  Bytes image = Bytes(shape.size());
  Random random{11};
  std::set<const Transform*> kinds;
};

TEST_P(MutatorTest, LineagesStayValidAndReachEveryTransform) {
  Mutator mutator(shape, settings);
  Recipe recipe;
  for (int n = 0; n < 1000; ++n) {
    mutator.set_parent(seed, n % 20 == 0 ? Recipe{} : recipe);
    check(recipe, mutator.extend(random, recipe, image));
  }
  EXPECT_EQ(kinds.size(), settings.ranges.size());
}

TEST_P(MutatorTest, ClimbsStayValidAndReachEveryTransform) {
  Mutator mutator(shape, settings);
  Recipe recipe;
  for (int n = 0; n < 1000; ++n) {
    check(recipe, n % 10 == 0 ? mutator.fresh(seed, random, recipe, image)
                              : mutator.nudge(seed, 0.5F, random, recipe, image));
  }
  EXPECT_EQ(kinds.size(), settings.ranges.size());
}

TEST_P(MutatorTest, UsesOnlyWhatIsTurnedOn) {
  for (const auto& [name, range] : settings.ranges) {
    MutationSettings one;
    one.ranges[name] = range;
    Mutator mutator(shape, one);
    Recipe recipe;
    kinds.clear();
    for (int n = 0; n < 10; ++n) {
      check(recipe, mutator.fresh(seed, random, recipe, image));
      check(recipe, mutator.nudge(seed, 0.5F, random, recipe, image));
      mutator.set_parent(seed, recipe);
      check(recipe, mutator.extend(random, recipe, image));
    }
    EXPECT_EQ(kinds, std::set{find_transform(name)});
  }
}

INSTANTIATE_TEST_SUITE_P(SafeAndWide, MutatorTest, testing::Bool());

TEST(Renderer, MovesImagesTheWayThatRecipesSay) {
  const Shape shape{5, 5, 1};
  Bytes seed(25);
  seed[2 * 5 + 3] = 200;  // right of the centre
  const auto brightest_after = [&](const Step& step) {
    Recipe recipe;
    recipe.add(step);
    Bytes image(25);
    EXPECT_EQ(Renderer(shape).render(seed, recipe, image).changed, 0U);
    return std::ranges::max_element(image) - image.begin();
  };
  EXPECT_EQ(brightest_after({find_transform("translation"), -2000, 2000}), 3 * 5 + 2);
  EXPECT_EQ(brightest_after({find_transform("rotation"), 9000}), 1 * 5 + 2);
  EXPECT_EQ(brightest_after({find_transform("scaling"), 10000}), 2 * 5 + 4);
}

}  // namespace
}  // namespace nnfuzz
