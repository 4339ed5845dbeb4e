#include "stats/resampled.h"

#include "base/random.h"
#include "base/testing.h"
#include "stats/distributions.h"
#include "stats/grades.h"

namespace nnfuzz {
namespace {

TEST(Resampled, StudentsQuantilesAreThoseOfTheTables) {
  EXPECT_NEAR(student_quantile(0.025, 1), 12.706, 1e-3);
  EXPECT_NEAR(student_quantile(0.025, 2), 4.303, 1e-3);
  EXPECT_NEAR(student_quantile(0.025, 9), 2.262, 1e-3);
  EXPECT_NEAR(student_quantile(0.0005, 30), 3.646, 1e-3);
}

// Each image has the label, and the model gives it 7 times in 10, so F1 is 2 * 0.7 / 1.7.
TEST(Resampled, IntervalsOfF1HoldTheTruthAbout95TimesIn100) {
  Random random(1);
  int held = 0;
  double widths = 0;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Grade> grades(100);
    for (Grade& grade : grades) {
      const uint32_t found = random.chance(0.7) ? 1 : 0;
      grade.counts = {{.truths = 1, .found = found, .answers = found}};
    }
    const Estimate f1 = score_grades(TaskKind::kMultiLabel, grades).all.estimate();
    held += f1.low <= 1.4 / 1.7 && 1.4 / 1.7 <= f1.high ? 1 : 0;
    widths += f1.high - f1.low;
  }
  EXPECT_GE(held, 92);
  EXPECT_LT(widths / 100, 0.17);
}

}  // namespace
}  // namespace nnfuzz
