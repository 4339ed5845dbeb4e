#include "campaign/sweep_schedule.h"

#include <gtest/gtest.h>

#include <map>
#include <ranges>
#include <set>

namespace nnfuzz {
namespace {

TEST(SweepSchedule, TakesEveryCellOfEveryImageOnceAndStaysEven) {
  const SweepSettings settings{{"fog", "rain", "tilt", "snow", "frost"}, {100, 200, 300, 400, 500}};
  for (const uint64_t images : {1, 6, 9, 20}) {
    const SweepSchedule schedule(settings, images);
    std::set<std::tuple<uint64_t, const Transform*, int>> taken;
    std::map<std::pair<const Transform*, int>, int> counts;
    for (uint64_t visit = 0; visit < schedule.visits(); ++visit) {
      for (const auto [condition, severity] : schedule.cells(visit)) {
        ASSERT_TRUE(taken.emplace(schedule.image(visit), condition, severity).second);
        if (condition != nullptr) ++counts[{condition, severity}];
      }
      const auto [least, most] = std::ranges::minmax(counts | std::views::values);
      ASSERT_LE(most - (counts.size() < 25 ? 0 : least), 1);
    }
    EXPECT_EQ(taken.size(), schedule.inputs());
  }
}

}  // namespace
}  // namespace nnfuzz
