#include "transform/recipe.h"

#include <gtest/gtest.h>

#include "transform/mutation.h"

namespace nnfuzz {
namespace {

Recipe recipe_of(std::initializer_list<Step> steps) {
  Recipe recipe;
  for (const Step& step : steps) recipe.add(step);
  return recipe;
}

TEST(Recipe, SurvivesStorage) {
  Recipe recipe = recipe_of({{find_transform("translation"), -300, 50},
                             {find_transform("noise"), 12, 0, 0xdeadbeef},
                             {find_transform("smooth_noise"), 200}});
  recipe.field[48] = -127;
  const Recipe again = decode_recipe(encode_recipe(recipe)).value();
  EXPECT_TRUE(std::ranges::equal(again.steps(), recipe.steps()));
  EXPECT_EQ(again.field, recipe.field);
}

TEST(Recipe, RefusesBytesThatCouldNotBeRendered) {
  EXPECT_FALSE(decode_recipe(""));
  EXPECT_FALSE(
      decode_recipe(encode_recipe(recipe_of({{find_transform("blur"), 10}})).substr(0, 5)));
  EXPECT_FALSE(decode_recipe(encode_recipe(recipe_of({{find_transform("scaling"), -10000}}))));
  EXPECT_FALSE(decode_recipe(
      encode_recipe(recipe_of({{find_transform("shear"), 1}, {find_transform("rotation"), 1}}))));
}

TEST(Recipe, ReadsAsWords) {
  EXPECT_EQ(describe({}), "unchanged");
  EXPECT_EQ(
      describe(recipe_of({{find_transform("rotation"), 600}, {find_transform("brightness"), 9}})),
      "rotate 6°, brightness +9");
  EXPECT_EQ(describe(recipe_of(
                {{find_transform("translation"), -300, 50}, {find_transform("contrast"), -120}})),
            "shift 3% left 0.5% down, contrast -12%");
}

TEST(Constraint, IsStrictOnBothCounts) {
  const Constraint constraint;
  EXPECT_TRUE(constraint.allows({.changed = 784, .largest = 50}, 784));
  EXPECT_FALSE(constraint.allows({.changed = 784, .largest = 51}, 784));
  EXPECT_TRUE(constraint.allows({.changed = 19, .largest = 255}, 1000));
  EXPECT_FALSE(constraint.allows({.changed = 20, .largest = 255}, 1000));
}

}  // namespace
}  // namespace nnfuzz
