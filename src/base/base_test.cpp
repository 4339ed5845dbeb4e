#include <atomic>
#include <cmath>
#include <set>

#include "base/console.h"
#include "base/hash.h"
#include "base/pool.h"
#include "base/random.h"
#include "base/testing.h"

namespace nnfuzz {
namespace {

TEST(Random, IsSplitMix64) {
  Random random(0);
  EXPECT_EQ(random.next(), 0xe220a8397b1dcdafULL);
  EXPECT_EQ(random.next(), 0x6e789e6aa1b965f4ULL);
}

TEST(Random, KeysOfDifferentPathsDiffer) {
  std::set<uint64_t> keys;
  for (int a = 0; a < 30; ++a) {
    for (int b = 0; b < 30; ++b) keys.insert({split_key(a, b), split_key(a, b, 0)});
  }
  EXPECT_EQ(keys.size(), 1800U);
}

TEST(Random, NormalHasMeanZeroAndVarianceOne) {
  constexpr int kDraws = 20000;
  Random random(1);
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < kDraws; ++i) {
    const double value = random.normal();
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / kDraws, 0, 0.03);
  EXPECT_NEAR(squares / kDraws, 1, 0.04);
}

TEST(Hash, IsXxh3WhetherReadFromMemoryOrAFile) {
  EXPECT_EQ(to_hex(hash_text("")), "2d06800538d394c2");
  const TemporaryFolder folder;
  const std::string text((1 << 20) + 5, 'x');
  write_file(folder / "file", text);
  EXPECT_EQ(hash_file(folder / "file"), hash_text(text));
}

TEST(WorkerPool, RunsEachTaskOnceRoundAfterRound) {
  WorkerPool pool(4);
  std::vector<std::atomic<int>> counts(37);
  for (int round = 0; round < 50; ++round)
    pool.run(counts.size(), [&](int, size_t i) { ++counts[i]; });
  for (const auto& count : counts) EXPECT_EQ(count, 50);
}

TEST(WorkerPool, RethrowsTheFirstFailureAndGoesOn) {
  WorkerPool pool(3);
  const auto failing = [](int, size_t i) {
    if (i >= 5) throw InputError("task {}", i);
  };
  EXPECT_TRUE(refuses([&] { pool.run(100, failing); }, "task 5"));
  std::atomic<int> done = 0;
  pool.run(10, [&](int, size_t) { ++done; });
  EXPECT_EQ(done, 10);
}

TEST(Files, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const TemporaryFolder folder;
  write_file(folder / "file", "old");
  const auto half_write = [](const fs::path& temporary) {
    write_file(temporary, "half");
    throw IoError("full");
  };
  EXPECT_THROW(replace_file(folder / "file", half_write), IoError);
  EXPECT_EQ(read_file(folder / "file"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
  EXPECT_TRUE(refuses([&] { claim_output_file(folder / "file", false); }, "--force"));
}

TEST(Console, WritesNumbersAndUsersTextSafely) {
  EXPECT_EQ(counted(1, "class"), "1 class");
  EXPECT_EQ(counted(1234567, "class"), "1,234,567 classes");
  EXPECT_EQ(printable("a\033[2Jb\n"), "a\\x1b[2Jb\n");
  EXPECT_EQ(one_line("é\n\xc2\x9b\x9b"), "é\\x0a\\x9b\\x9b");
}

}  // namespace
}  // namespace nnfuzz
