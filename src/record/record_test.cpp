#include <nlohmann/json.hpp>

#include "base/testing.h"
#include "record/recipe.h"
#include "record/settings.h"

namespace nnfuzz {
namespace {

Recipe recipe_of(std::initializer_list<Step> steps) {
  Recipe recipe;
  for (const Step& step : steps) recipe.add(step);
  return recipe;
}

std::string encoded(const Recipe& recipe) {
  std::string bytes;
  encode_recipe(recipe, bytes);
  return bytes;
}

TEST(Recipe, SurvivesStorage) {
  Recipe recipe = recipe_of({{StepKind::kTranslation, -300, 50},
                             {StepKind::kNoise, 12, 0, 0xdeadbeef},
                             {StepKind::kSmoothNoise, 200}});
  recipe.field[48] = -127;
  const Recipe again = decode_recipe(encoded(recipe)).value();
  EXPECT_TRUE(std::ranges::equal(again.steps(), recipe.steps()));
  EXPECT_EQ(again.field, recipe.field);
}

TEST(Recipe, RefusesBytesThatCouldNotBeRendered) {
  EXPECT_FALSE(decode_recipe(""));
  EXPECT_FALSE(decode_recipe(encoded(recipe_of({{StepKind::kBlur, 10}})).substr(0, 5)));
  EXPECT_FALSE(decode_recipe(encoded(recipe_of({{StepKind::kScaling, -10000}}))));
  EXPECT_FALSE(
      decode_recipe(encoded(recipe_of({{StepKind::kShear, 1}, {StepKind::kRotation, 1}}))));
}

TEST(Recipe, ReadsAsWords) {
  EXPECT_EQ(describe({}), "unchanged");
  EXPECT_EQ(describe(recipe_of({{StepKind::kRotation, 600}, {StepKind::kBrightness, 9}})),
            "rotate 6°, brightness +9");
  EXPECT_EQ(describe(recipe_of({{StepKind::kTranslation, -300, 50}, {StepKind::kContrast, -120}})),
            "shift 3% left 0.5% down, contrast -12%");
}

TEST(Constraint, IsStrictOnBothCounts) {
  const Constraint constraint;
  EXPECT_TRUE(constraint.allows({.changed = 784, .largest = 50}, 784));
  EXPECT_FALSE(constraint.allows({.changed = 784, .largest = 51}, 784));
  EXPECT_TRUE(constraint.allows({.changed = 19, .largest = 255}, 1000));
  EXPECT_FALSE(constraint.allows({.changed = 20, .largest = 255}, 1000));
}

TEST(Preprocess, ReadsEachForm) {
  EXPECT_FLOAT_EQ(parse_preprocess("unit").apply(51, 0), 0.2F);
  EXPECT_FLOAT_EQ(parse_preprocess("raw").apply(51, 0), 51);
  EXPECT_FLOAT_EQ(parse_preprocess("signed").apply(0, 0), -1);
  EXPECT_FLOAT_EQ(parse_preprocess("imagenet").apply(255, 2), (1 - 0.406F) / 0.225F);
  EXPECT_FLOAT_EQ(parse_preprocess("caffe").apply(200, 0), 200 - 103.939F);
  const Preprocess custom = parse_preprocess("mean=0.5:std=0.25,0.5,1:bgr");
  EXPECT_FLOAT_EQ(custom.apply(255, 1), 1);
  EXPECT_TRUE(custom.bgr);
  for (const char* bad : {"", "units", "mean=1,2", "std=0", "mean=nan", "bgr:unit"}) {
    EXPECT_TRUE(refuses([&] { parse_preprocess(bad); }, "--preprocess")) << bad;
  }
}

TEST(Settings, DifferByContentAndNotByPlace) {
  RunSettings here;
  here.model.file = {"a.onnx", "/one/a.onnx", "../a.onnx", "abc"};
  RunSettings there = Json(here).get<RunSettings>();
  there.model.file.absolute = "/two/a.onnx";
  EXPECT_EQ(first_difference(here, there), "");
  there.mutation.constraint.beta = 0.1;
  EXPECT_EQ(first_difference(here, there), "mutation");
  there.model.file.hash = "abd";
  EXPECT_EQ(first_difference(here, there), "model");
}

}  // namespace
}  // namespace nnfuzz
