#include "coverage/criteria.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/random.h"
#include "base/testing.h"

namespace nnfuzz {
namespace {

using Values = std::vector<float>;

// One layer whose neurons all range from 0 to 1, but for the last, whose range is empty.
Profile unit_profile(int neurons) {
  Profile profile{.layers = {"layer"},
                  .layer_sizes = {neurons},
                  .min = Values(neurons, 0),
                  .max = Values(neurons, 1),
                  .mean = Values(neurons, 0.5F)};
  profile.max.back() = 0;
  return profile;
}

std::set<Feature> features_of(const std::string& criterion, const Values& values,
                              CoverageSettings settings = {}) {
  const int neurons = static_cast<int>(values.size());
  const Criteria criteria({{criterion}, {neurons}, settings}, unit_profile(neurons));
  std::vector<Feature> found;
  criteria.find_new(values, CoverageMap(criteria.space().size()), found);
  return {found.begin(), found.end()};
}

TEST(Criteria, NcScalesWithinTheLayer) {
  EXPECT_EQ(features_of("nc", {-4, 0, -1, -0.5F}), (std::set<Feature>{1, 3}));
  EXPECT_TRUE(features_of("nc", {2, 2, 2}).empty());
}

TEST(Criteria, KmncIncludesBothEndsButNothingOutsideOrEmpty) {
  EXPECT_EQ(features_of("kmnc", {0, 0.55F, 1, 1.01F, -0.01F, NAN, 0}, {.kmnc_sections = 10}),
            (std::set<Feature>{0, 15, 29}));
}

TEST(Criteria, BoundaryFeaturesGuideByDistanceButCountOnce) {
  const Criteria criteria({{"nbc", "snac"}, {2}, {}}, unit_profile(2));
  CoverageMap map(criteria.space().size());
  for (const float value : {1.05F, 1.55F, 1e30F, -0.5F}) {
    std::vector<Feature> found;
    criteria.find_new(Values{value, 0}, map, found);
    EXPECT_EQ(found.size(), value > 0 ? 2U : 1U);
    for (const Feature feature : found) map.add(feature);
  }
  EXPECT_EQ(criteria.space().covered(map, Criterion::kNbc), 0.5);
  EXPECT_EQ(criteria.space().covered(map, Criterion::kSnac), 0.5);
}

TEST(Criteria, TopAndBottomMatchAStableSort) {
  Random random(5);
  for (int trial = 0; trial < 300; ++trial) {
    Values values(1 + random.below(40));
    for (float& value : values) value = static_cast<float>(random.between(-6, 6));
    const int k = random.between(1, 5);
    for (const float sign : {-1.0F, 1.0F}) {
      std::vector<Feature> order(values.size());
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [&](Feature i) { return sign * values[i]; });
      order.resize(std::min<size_t>(k, order.size()));
      ASSERT_EQ(features_of(sign < 0 ? "tknc" : "bknc", values, {.top_k = k}),
                std::set<Feature>(order.begin(), order.end()));
    }
  }
}

TEST(CoverageMap, CountsAnyStretch) {
  CoverageMap map(100);
  for (const Feature feature : {0, 31, 32, 63, 64, 99}) EXPECT_TRUE(map.add(feature));
  EXPECT_FALSE(map.add(31));
  EXPECT_EQ(map.count(0, 100), 6U);
  EXPECT_EQ(map.count(31, 33), 3U);
  EXPECT_EQ(map.count(1, 30), 0U);
}

TEST(Profile, PassesOverNonFiniteValuesAndSurvivesStorage) {
  Profiler profiler(2);
  for (const Values& values : {Values{0.1F, NAN}, {-3, INFINITY}, {8.9F, NAN}})
    profiler.add(values);
  Profile profile{.layers = {"a", "b"}, .layer_sizes = {1, 1}};
  profiler.finish(profile);
  const Profile again = parse_profile(serialize_profile(profile), "p.json");
  EXPECT_EQ(again.hash(), profile.hash());
  EXPECT_EQ(again.min, (Values{-3, 0}));
  EXPECT_FLOAT_EQ(again.mean[0], 2);
  EXPECT_EQ(select_layers(again, {"b", "a"}, "p.json").max, (Values{0, 8.9F}));
  EXPECT_TRUE(refuses([] { parse_profile(R"({"format_version": 2})", "p.json"); }, "upgrade"));
  EXPECT_TRUE(refuses([] { parse_profile("[1,", "p.json"); }, "damaged"));
}

}  // namespace
}  // namespace nnfuzz
