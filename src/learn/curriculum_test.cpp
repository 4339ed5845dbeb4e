#include "learn/curriculum.h"

#include <algorithm>

#include "base/testing.h"
#include "learn/samples.h"

namespace nnfuzz {
namespace {

// Adds up the numbers of its steps.
class Summing : public Stage {
 public:
  void step(size_t number, double /*progress*/) override { sum += static_cast<float>(number); }
  Figures figures() const override { return {{"sum", sum}}; }
  Graph result() override { return Graph::empty("none"); }
  StageState save() const override { return {{"sum", Tensor::of_floats({}, {&sum, 1})}}; }
  bool restore(const StageState& state) override {
    if (state.contains("sum")) sum = state.at("sum").floats()[0];
    return true;
  }
  float sum = 0;
};

class CourseTest : public testing::Test {
 protected:
  // Two stages of ten steps, the second going on from the first; stops once at `stop_at_sum`.
  void run(Start start, int seed = 1) {
    const auto at_milestone = [this](Stage& stage, int) {
      const double sum = stage.figures()[0].second;
      if (sum == stop_at_sum) {
        stop_at_sum = -1;
        throw Interrupted();
      }
      sums.push_back(sum);
    };
    const auto make = [] { return std::make_unique<Summing>(); };
    Curriculum(folder / "out", start, console)
        .run({{"--seed", seed}}, 0,
             {{"a", 10, 1, 2, false, make, at_milestone},
              {"b", 10, 1, 2, true, make, at_milestone}});
  }

  TemporaryFolder folder;
  fs::path checkpoint = folder / "out.checkpoint";
  Console console{true};
  double stop_at_sum = 55;
  std::vector<double> sums;
};

TEST_F(CourseTest, ResumesWhereItStopped) {
  EXPECT_THROW(run(Start::kNew), Interrupted);
  run(Start::kResume);
  EXPECT_EQ(sums, (std::vector<double>{10, 45, 55, 90}));
  EXPECT_FALSE(fs::exists(checkpoint));
}

TEST_F(CourseTest, GuardsTheCheckpoint) {
  EXPECT_TRUE(refuses([&] { run(Start::kResume); }, "no checkpoint"));
  EXPECT_THROW(run(Start::kNew), Interrupted);
  EXPECT_TRUE(refuses([&] { run(Start::kNew); }, "add --resume"));
  EXPECT_TRUE(refuses([&] { run(Start::kResume, 2); }, "--seed was 1, and is now 2"));
  std::string bytes = read_file(checkpoint);
  bytes.back() ^= 1;
  write_file(checkpoint, bytes);
  EXPECT_TRUE(refuses([&] { run(Start::kResume); }, "damaged"));
  write_file(checkpoint, bytes.substr(0, 40));
  EXPECT_TRUE(refuses([&] { run(Start::kResume); }, "damaged"));
}

TEST(Checkpoint, ReadsTheFirstFormat) {
  const Checkpoint sample = read_checkpoint(NNFUZZ_SOURCE_DIR "/tests/samples/train-v1.checkpoint");
  EXPECT_EQ(sample.settings["--arch"], "lenet1");
  EXPECT_EQ(sample.state.at("classifier/kernel_1.weight").dims, (Dims{4, 1, 5, 5}));
  EXPECT_EQ(sample.state.at("adam/kernel_1.weight/steps").floats().at(0), sample.position.step);
}

TEST(SplitGroups, KeepsEachGroupOnOneSide) {
  Samples samples{.images = {{1, 1, 1}}};
  std::vector<int64_t> groups;
  for (uint8_t i = 0; i < 100; ++i) {
    samples.images.add({&i, 1});
    samples.labels.push_back(i % 10);
    groups.push_back(i % 10);
  }
  const Split split = split_groups(samples, groups, 0.3, 7);
  EXPECT_EQ(split.held_out.size(), 30);
  for (const int32_t group : split.held_out.labels) {
    EXPECT_EQ(std::ranges::count(split.kept.labels, group), 0);
  }
  EXPECT_EQ(split_groups(samples, groups, 1, 7).kept.size(), 10);
}

}  // namespace
}  // namespace nnfuzz
