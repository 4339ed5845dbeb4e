#include "base/testing.h"
#include "triage/blame.h"
#include "triage/minimize.h"
#include "triage/replay.h"

namespace nnfuzz {
namespace {

class Triage : public testing::TestWithParam<const char*> {
 protected:
  StoredSamples samples;
  RunStore store = RunStore::open(samples / GetParam());
  SeedIndex seeds{store};
  RunModels models = load_models(store.folder(), store.settings(), false);
  WorkerPool pool{2};
  Console silent = Console::silent();
};

TEST_P(Triage, AMinimizedFindingStillFailsAndHasNoMoreSteps) {
  std::vector<Finding> found = store.findings(1);
  found.resize(std::min<size_t>(found.size(), 4));
  std::vector<Finding> milder = found;
  ASSERT_EQ(minimize(milder, seeds, models, pool, silent), found.size());
  EXPECT_EQ(replay(milder, seeds, models, pool, silent), std::vector<uint8_t>(found.size(), 1));
  int changed = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    EXPECT_LE(milder[i].recipe.count, found[i].recipe.count);
    EXPECT_EQ(milder[i].object, found[i].object);
    changed += milder[i].hash != found[i].hash ? 1 : 0;
  }
  EXPECT_GT(changed, 0);
}

// In a search against another model, the replacement takes that one's place.
TEST_P(Triage, ReplayingOnTheMainModelFailsUnlessItIsTheReference) {
  const std::vector<Finding> found = store.findings(0);
  EXPECT_EQ(replay_on(found, seeds, models.plain, pool, silent),
            std::vector<uint8_t>(found.size(), models.others.empty()));
}

INSTANTIATE_TEST_SUITE_P(EachTask, Triage,
                         testing::Values("format-1/mutation", "format-1/against", "format-3/detect",
                                         "format-3/segment"));

TEST(Blame, NamesTheLayerWhoseWeightsChanged) {
  const auto two_layers = [](float first) {
    return Model(
        Graph::empty("layers.onnx")
            .edited(
                {.add_nodes = {{"MatMul", {"x", "a"}, {"hidden"}},
                               {"MatMul", {"hidden", "b"}, {"y"}}},
                 .constants = {{"a", Tensor::of_floats(
                                         {4, 2}, std::vector<float>{first, 2, 3, 4, 5, 6, 7, 8})},
                               {"b", Tensor::of_floats({2, 2}, std::vector<float>{1, 2, 3, 4})}},
                 .add_inputs = {{"x", ElementType::kFloat32, {kDynamic, 4}}},
                 .outputs = std::vector<Port>{{"y", ElementType::kFloat32, {kDynamic, 2}}}}),
        {});
  };
  WorkerPool pool(1);
  const Blame blame =
      blame_layers(two_layers(1), two_layers(9), trial_images({2, 2, 1}, 255).span(), pool).value();
  ASSERT_EQ(blame.layers.size(), 2U);
  EXPECT_EQ(blame.layers[0].tensor, "hidden");
  EXPECT_EQ(blame.layers[0].harm, 1);
  EXPECT_EQ(blame.layers[1].own_db, kNoNoiseDb);
  EXPECT_LT(blame.layers[1].cumulative_db, 40);
}

}  // namespace
}  // namespace nnfuzz
