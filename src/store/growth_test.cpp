// A later release has more settings and more transforms. Here this one is given both.
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/testing.h"
#include "record/fields.h"
#include "store/rebuild.h"
#include "transform/mutator.h"

namespace nnfuzz {

struct LaterSettings {
  RunSettings today;
  int patience = 150;
};

void from_json(const Json& json, LaterSettings& settings) {
  json.get_to(settings.today);
  FieldReader{json}("patience", settings.patience);
}

namespace {

const Transform& invert() {
  static const Transform& row = add_transform(
      200, {.name = "invert",
            .scale = {.limits = {0, 1}},
            .default_range = [](const Preset&) { return Range{0, 1}; },
            .describe = [](const Step&) { return std::string("inverted"); },
            .apply =
                [](const Step&, const Canvas& canvas) {
                  std::ranges::transform(canvas.in, canvas.out.begin(), std::bit_not<uint8_t>());
                }});
  return row;
}

class StoredRun : public testing::TestWithParam<const char*> {};

TEST_P(StoredRun, OpensUnchangedOnceASettingAndATransformAreAdded) {
  const Transform& added = invert();
  const TemporaryFolder folder;
  fs::copy(fs::path(NNFUZZ_SOURCE_DIR) / "tests/samples" / GetParam(), folder.path());
  const uint64_t before = hash_file(folder / "run.sqlite");
  {
    const RunStore store = RunStore::open(folder.path());
    EXPECT_EQ(Json::parse(store.get(stored::kSettings)).get<LaterSettings>().patience, 150);
    EXPECT_FALSE(store.settings().mutation.range(added).enabled());
    EXPECT_EQ(store.settings().mutation.range(*find_transform("rotation")).high, 1500);
    const SeedIndex seeds(store);
    Rebuilder rebuilder(seeds);
    const std::vector<Finding> findings = store.findings(0);
    ASSERT_FALSE(findings.empty());
    for (const Finding& found : findings)
      EXPECT_EQ(hash_bytes(rebuilder.image(found)[0]), found.hash);
  }
  EXPECT_EQ(hash_file(folder / "run.sqlite"), before);
}

INSTANTIATE_TEST_SUITE_P(EachFormat, StoredRun,
                         testing::Values("format-1/mutation", "format-2/mutation"));

TEST(AddedTransform, IsDrawnStoredAndDescribedWithNoOtherChange) {
  MutationSettings settings{.constraint = {.beta = 1.01}};
  const Transform& added = invert();
  settings.set_range(added, default_mutation({}).range(added));
  const std::vector<uint8_t> seed{0, 10, 200, 255};
  std::vector<uint8_t> image(4);
  Random random(0);
  Recipe recipe;
  Mutator({2, 2, 1}, settings).fresh(seed, random, recipe, image);
  EXPECT_EQ(image, (std::vector<uint8_t>{255, 245, 55, 0}));
  EXPECT_EQ(describe(decode_recipe(encode_recipe(recipe)).value()), "inverted");
}

}  // namespace
}  // namespace nnfuzz
