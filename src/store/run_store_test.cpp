#include "store/run_store.h"

#include "base/testing.h"
#include "record/details.h"
#include "store/merge.h"

namespace nnfuzz {
namespace {

Finding finding(uint64_t hash, int64_t seed, int32_t predicted, double rank) {
  Finding found{{hash, seed}};
  found.predictions.all[0].label = predicted;
  found.rank = rank;
  return found;
}

RunStore run_with(const fs::path& folder, const std::vector<Finding>& findings, int top_k = 3) {
  return RunStore::create(
      RunFolder(folder),
      {.shape = {1, 1, 1}, .classes = 3, .search = {.coverage = {.top_k = top_k}}},
      [&](RunStore& store) {
        store.put_jobs({{}});
        store.add(findings);
      });
}

std::vector<uint64_t> hashes(const std::vector<Finding>& findings) {
  std::vector<uint64_t> result;
  std::ranges::transform(findings, std::back_inserter(result), &Finding::hash);
  return result;
}

TEST(RunStore, GivesTheBestOfEachBucket) {
  const TemporaryFolder folder;
  run_with(folder / "run",
           {finding(1, 0, 1, 9), finding(2, 0, 1, 3), finding(3, 0, 2, 5), finding(4, 1, 1, 7)});
  const RunStore store = RunStore::open(folder / "run");
  EXPECT_EQ(hashes(store.findings(1)), (std::vector<uint64_t>{2, 3, 4}));
  EXPECT_EQ(store.findings(0).size(), 4U);
}

TEST(RunStore, KeepsNothingOfAFailedTransaction) {
  const TemporaryFolder folder;
  RunStore store = run_with(folder / "run", {});
  const auto failing = [&] {
    store.add(std::vector{finding(1, 0, 1, 0)});
    store.put("name'); DROP TABLE findings; --", "value");
    throw IoError("full");
  };
  EXPECT_THROW(store.try_writing(failing), IoError);
  EXPECT_TRUE(store.findings(0).empty());
}

TEST(RunStore, CommitsWhileAReaderHoldsItsOwnView) {
  const TemporaryFolder folder;
  RunStore writer = run_with(folder / "run", {finding(1, 0, 1, 0)});
  const RunStore reader = RunStore::open(folder / "run");
  reader.reading([&] {
    EXPECT_EQ(reader.finding_count(), 1U);
    EXPECT_TRUE(writer.try_writing([&] { writer.add(std::vector{finding(2, 0, 1, 0)}); }));
    EXPECT_EQ(reader.finding_count(), 1U);
  });
  EXPECT_EQ(reader.finding_count(), 2U);
}

TEST(RunStore, AnOldRunReadsTheSameBeforeAndAfterItIsUpgraded) {
  const StoredSamples samples;
  const auto contents = [](const RunStore& store) {
    std::string all;
    const auto add = [&](const auto& row) {
      all += store.prediction_layout().encode(row.predictions) + encode_details(row);
    };
    for (const Seed& seed : store.seeds()) add(seed);
    for (const Observation& seen : store.observations()) add(seen);
    for (const Finding& found : store.findings(0)) {
      add(Mistake(found));
      all += fmt::format("{} {} {}", found.hash, found.object, found.neuron.has_value());
    }
    return all + fmt::format("{} {}", store.bucket_count(), store.minimized().size());
  };
  for (const char* name :
       {"format-1/against", "format-2/check", "format-3/detect", "format-3/segment"}) {
    const std::string before = contents(RunStore::open(samples / name));
    {
      RunStore writer = RunStore::open_to_write(samples / name);
      EXPECT_THROW(writer.try_writing([] { throw IoError("full"); }), IoError);
      EXPECT_EQ(contents(writer), before) << name;
      ASSERT_TRUE(writer.try_writing([] {}));
      EXPECT_EQ(contents(writer), before) << name;
    }
    EXPECT_EQ(contents(RunStore::open(samples / name)), before) << name;
  }
}

TEST(RunStore, AnOldFindingsObjectAndStatusGetPlacesOfTheirOwn) {
  const StoredSamples samples;
  const RunStore store = RunStore::open(samples / "format-3/detect");
  const Finding found = store.findings(0).at(0);
  EXPECT_GE(found.object, 0);
  EXPECT_FALSE(found.neuron);
  EXPECT_EQ(std::pair(found.predictions.main().label, found.predictions.main().status),
            std::pair(0, Status::kNothing));
  const Seed seed = store.seed(found.seed).value();
  EXPECT_FALSE(seed.truth.annotation.label);
  EXPECT_FALSE(seed.truth.annotation.boxes.empty());
  EXPECT_EQ(seed.truth.targets.at(found.object).label, found.expected);
}

TEST(OldRun, StaysReadableWhileAWriterUpgradesIt) {
  const StoredSamples samples;
  const fs::path run = samples / "format-2/sweep";
  const RunStore reader = RunStore::open(run);
  const size_t findings = reader.findings(0).size();
  ASSERT_TRUE(RunStore::open_to_write(run).try_writing([] {}));
  reader.reading([&] { EXPECT_EQ(reader.findings(0).size(), findings); });
  EXPECT_EQ(reader.seeds().size(), RunStore::open(run).seeds().size());
}

TEST(Merge, DropsRepeatsAndRefusesOtherSettings) {
  const TemporaryFolder folder;
  std::vector<RunStore> runs;
  runs.push_back(run_with(folder / "a", {finding(1, 0, 1, 0), finding(2, 0, 1, 0)}));
  runs.push_back(run_with(folder / "b", {finding(2, 0, 1, 0), finding(3, 1, 1, 0)}));
  const auto merge = [&] {
    return merge_runs(runs, RunFolder(folder / "out"), runs[0].settings());
  };
  EXPECT_EQ(hashes(merge().findings(0)), (std::vector<uint64_t>{1, 2, 3}));
  runs.push_back(run_with(folder / "c", {}, 5));
  EXPECT_TRUE(refuses(merge, "top_k"));
}

}  // namespace
}  // namespace nnfuzz
