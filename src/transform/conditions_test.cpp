#include "transform/conditions.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "base/hash.h"
#include "transform/condition_draws.h"
#include "transform/renderer.h"

namespace nnfuzz {
namespace {

std::vector<uint8_t> patches(Shape shape) {
  std::vector<uint8_t> pixels(shape.size());
  for (size_t i = 0; i < pixels.size(); ++i) {
    const size_t place = i / shape.channels;
    pixels[i] = split_key(0, place / shape.width / 6, place % shape.width / 6, i % shape.channels);
  }
  return pixels;
}

std::vector<uint8_t> under(const Transform& condition, int severity, Shape shape) {
  std::vector<uint8_t> image(shape.size());
  Renderer(shape).apply(swept_step(condition, severity, 1, 2), {}, patches(shape), image);
  return image;
}

uint64_t hash_of(const Transform& condition, uint64_t hash) {
  for (const int severity : {40, 350, 500}) {
    for (const Shape shape : {Shape{28, 28, 1}, Shape{45, 67, 3}})
      hash = split_key(hash, hash_bytes(under(condition, severity, shape)));
  }
  return split_key(hash, hash_bytes(under(condition, 200, {230, 241, 1})));
}

TEST(Conditions, GiveTheSameBytesOnEveryTargetAndInEveryRelease) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    uint64_t hash = 0;
    for (const Transform* condition : all_transforms()) {
      if (is_condition(*condition) && condition != find_condition("rain"))
        hash = hash_of(*condition, hash);
    }
    EXPECT_EQ(to_hex(hash), "e1ac9987cde90ad0") << hwy::TargetName(target);
    EXPECT_EQ(to_hex(hash_of(*find_condition("rain"), 0)), "ea377943de88a325")
        << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Conditions, StartFromNoChangeAtAnySize) {
  for (const Transform* condition : condition_set("all")) {
    for (const Shape shape : {Shape{1, 1, 3}, Shape{1, 9, 1}, Shape{7, 2, 3}, Shape{3, 1500, 1}}) {
      EXPECT_EQ(under(*condition, 0, shape), patches(shape)) << condition->name;
      EXPECT_EQ(under(*condition, 500, shape), under(*condition, 500, shape)) << condition->name;
    }
    const Shape shape{96, 96, 3};
    const auto change = [&](int severity) {
      return squared_distance(under(*condition, severity, shape), patches(shape));
    };
    EXPECT_LT(change(1), 0.6 * change(500)) << condition->name;
    EXPECT_GT(change(500), 25.0 * shape.size()) << condition->name;
  }
}

TEST(ConditionDraws, StayUnderTheCapAndPairOnlyDifferentCauses) {
  MutationSettings settings;
  for (const Transform* condition : condition_set("everyday"))
    settings.set_range(*condition, {0, 225});
  const ConditionDraws draws(settings);
  Random random(1);
  Recipe recipe;
  for (int n = 0; n < 2000; ++n) {
    recipe = n % 10 == 0  ? draws.fresh(random)
             : n % 2 == 0 ? draws.extend(recipe, random)
                          : draws.nudge(recipe, 1, random);
    ASSERT_TRUE(recipe.count == 1 || (recipe.count == 2 && recipe.slots[0].transform->cause <
                                                               recipe.slots[1].transform->cause));
    ASSERT_LE(worst_condition(recipe)->amount, 225);
  }
  Recipe pair;
  pair.add({find_condition("jpeg_compression"), 200});
  EXPECT_EQ(describe(ConditionDraws::with(pair, {find_condition("fog"), 140})), "fog 1.4, JPEG 2");
}

}  // namespace
}  // namespace nnfuzz
