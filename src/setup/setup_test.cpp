#include "advice/advice.h"
#include "base/testing.h"
#include "campaign/sweep.h"
#include "data/writer.h"
#include "model/data_options.h"
#include "setup/start_sweep.h"
#include "setup/survey.h"

namespace nnfuzz {
namespace {

// A model that names the brightest channel.
ModelSpec saved(const std::filesystem::path& file) {
  Graph::empty("means")
      .edited({.add_nodes = {{"GlobalAveragePool", {"x"}, {"pool"}}, {"Flatten", {"pool"}, {"y"}}},
               .add_inputs = {{"x", ElementType::kFloat32, {kDynamic, 3, 8, 8}}},
               .outputs = std::vector<Port>{{"y", ElementType::kFloat32, {kDynamic, 3}}}})
      .save(file);
  return {.path = file};
}

class Starting : public testing::Test {
 protected:
  // 30 images, of which the model gets the first `right` right.
  SeedSource data(size_t right) const {
    std::vector<int64_t> labels(30);
    for (size_t i = 0; i < 30; ++i) labels[i] = (i + (i < right ? 0 : 1 + i / 3 % 2)) % 3;
    const auto fill = [](size_t i, Pixels image) {
      for (size_t at = 0; at < image.size(); ++at)
        image[at] = (at % 3 == i % 3 ? 150 : 80) + (at * 7 + i) % 20;
    };
    write_npz(folder / "data.npz",
              {{"x", ImageStream{{8, 8, 3}, labels.size(), fill}}, {"y", labels}});
    return {folder / "data.npz", data_options_for(model), {}, 0.2};
  }

  // Of each image's inputs in turn.
  std::vector<int32_t> swept(const char* name, int threads, size_t chunk) {
    const SeedSource source = data(20);
    WorkerPool workers(threads);
    const RunModels models(kSweepRun, model);
    auto reader = open_data(source.path, source.options, workers, silent);
    RunPlan plan{RunFolder(folder / name),
                 {.kind = &kSweepRun, .sweep = {{"low_light", "white_balance"}, {300, 500}}}};
    const RunStore started = start_sweep(plan, models, source, *reader, workers, silent);
    RunSettings settings = started.settings();
    settings.chunk = chunk;
    RunStore store = RunStore::in_memory(settings, [&](RunStore& run) {
      run.put(stored::kOrder, started.get(stored::kOrder));
      run.put_jobs(started.jobs());
    });
    Sweep sweep(store, models, [&] { return std::move(reader); }, threads);
    EXPECT_EQ(run_rounds(sweep, store.jobs()[0], store, workers, silent).progress.inputs, 150U);
    std::vector<int32_t> answers;
    store.each_image([&](const Seed& image, std::span<const Observation> inputs) {
      EXPECT_EQ(image.used, image.row < 20);
      for (const Observation& input : inputs) answers.push_back(input.predictions.main().code());
    });
    store.each_finding([](const Finding& finding) { EXPECT_LT(finding.seed, 20); });
    return answers;
  }

  TemporaryFolder folder;
  Model model{saved(folder / "means.onnx")};
  WorkerPool pool{2};
  Console silent = Console::silent();
};

TEST_F(Starting, ASearchSetsAsideTheSeedsThatTheModelGetsWrong) {
  const RunPlan plan{RunFolder(folder / "run"),
                     {.mutation = default_mutation({false, model.shape()})}};
  const RunStore store =
      start_mutation_run(plan, {kMutationRun, model}, data(24), {}, 48, pool, silent);
  for (const Seed& seed : store.seeds()) EXPECT_EQ(seed.used, seed.row < 24);
  EXPECT_FALSE(store.observations().empty());
  for (const Observation& seen : store.observations()) EXPECT_LT(seen.seed, 24U);
}

TEST_F(Starting, TooFewRightSeedsAreRefusedAndNoRunIsMade) {
  const RunPlan plan{RunFolder(folder / "run"),
                     {.mutation = default_mutation({false, model.shape()})}};
  EXPECT_TRUE(refuses(
      [&] { start_mutation_run(plan, {kMutationRun, model}, data(3), {}, 0, pool, silent); },
      "gets 3 of 30 seeds right"));
  EXPECT_FALSE(plan.folder.holds_run());
}

TEST_F(Starting, ShardsShareOutTheSeeds) {
  const SeedSource source = data(30);
  const Samples samples = load_data(source.path, source.options, pool, silent).samples;
  std::multiset<uint32_t> rows;
  for (const int shard : {1, 2, 3, 4}) {
    for (const Seed& seed :
         screen_seeds({kMutationRun, model}, samples, {.shard = shard, .shards = 4}, pool, silent)
             .seeds)
      rows.insert(seed.row);
  }
  EXPECT_TRUE(std::ranges::equal(rows, samples.rows));
}

TEST_F(Starting, ASweepIsTheSameWhenWorkersShareAnImagesInputs) {
  EXPECT_EQ(swept("shared", 4, 1), swept("alone", 1, 50));
}

TEST_F(Starting, AdviceNamesSwappedChannelsAndLeavesARightSetUpAlone) {
  const SeedSource source = data(30);
  EXPECT_EQ(advise({model.with_preprocess("unit:bgr"), source.path, source.options, true, pool})
                .preprocess,
            "unit:rgb");
  EXPECT_EQ(advise({model, source.path, source.options, true, pool}).text, "");
}

}  // namespace
}  // namespace nnfuzz
