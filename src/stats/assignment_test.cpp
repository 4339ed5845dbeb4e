#include "stats/assignment.h"

#include <algorithm>
#include <numeric>

#include "base/random.h"
#include "base/testing.h"

namespace nnfuzz {
namespace {

TEST(Assignment, CostsNoMoreThanAnyOrder) {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const size_t size = 1 + random.below(6);
    std::vector<double> costs(size * size);
    for (double& cost : costs) cost = random.between(-5, 9);
    const auto total = [&](const std::vector<int32_t>& order) {
      double sum = 0;
      for (size_t row = 0; row < size; ++row) sum += costs[row * size + order[row]];
      return sum;
    };
    const std::vector<int32_t> found = cheapest_assignment(costs, size);
    std::vector<int32_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    ASSERT_TRUE(std::ranges::is_permutation(found, order));
    do {
      ASSERT_LE(total(found), total(order));
    } while (std::ranges::next_permutation(order).found);
  }
}

}  // namespace
}  // namespace nnfuzz
