#include "stats/weak_ranges.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace nnfuzz {
namespace {

// Four variables of the image, and one of each thing.
struct MadeUpThings {
  std::vector<RatedThing> things;
  std::vector<Variable> variables{5};

  // `credit` gets the image's values, a draw that its things share, and one of the thing's own.
  MadeUpThings(uint32_t images, int most_things, uint64_t key, const auto& credit) {
    Random random(key);
    for (uint32_t image = 0; image < images; ++image) {
      const int count = 1 + static_cast<int>(most_things * std::pow(random.unit(), 3));
      const std::array<double, 4> own{random.unit(), random.unit(), random.unit(), 1.0 * count};
      const double shared = random.unit();
      for (int i = 0; i < count; ++i) {
        things.push_back({image, static_cast<float>(credit(own, shared, random.unit()))});
        for (size_t k = 0; k < own.size(); ++k) variables[k].values.push_back(own[k]);
        variables[4].values.push_back(random.unit());
      }
    }
  }
  std::vector<WeakRange> ranges() const {
    WorkerPool pool(2);
    return find_weak_ranges(things, variables, 0.05, 1, pool);
  }
};

TEST(WeakRanges, AreRarelyFoundWhereAnImagesThingsFailTogether) {
  int found = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const MadeUpThings set(80, 30, trial,
                           [](auto&, double shared, double own) { return own < shared; });
    found += set.ranges().empty() ? 0 : 1;
  }
  EXPECT_LE(found, 5);
}

TEST(WeakRanges, AreFoundOnceForEachCause) {
  MadeUpThings set(3000, 0, 7, [](auto& values, double, double own) {
    return own < (values[0] < 0.1 || values[2] > 0.8 ? 0.5 : 0.9);
  });
  set.variables[1] = set.variables[0];
  const std::vector<WeakRange> found = set.ranges();
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].variable, 2U);
  EXPECT_NEAR(found[0].low, 0.8, 0.02);
  EXPECT_EQ(found[1].variable, 0U);
  EXPECT_NEAR(found[1].high, 0.1, 0.02);
  ASSERT_EQ(found[1].alike.size(), 1U);
  EXPECT_EQ(found[1].alike[0].variable, 1U);
}

}  // namespace
}  // namespace nnfuzz
