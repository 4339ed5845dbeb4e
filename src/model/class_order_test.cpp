#include "model/class_order.h"

#include "base/testing.h"

namespace nnfuzz {
namespace {

using Map = std::vector<int32_t>;

Model three_classes(std::vector<std::string> names) {
  const Graph graph =
      Graph::empty("three.onnx")
          .edited(
              {.add_nodes = {{"GlobalAveragePool", {"x"}, {"pool"}}, {"Flatten", {"pool"}, {"y"}}},
               .add_inputs = {{"x", ElementType::kFloat32, {kDynamic, 3, 4, 4}}},
               .outputs = std::vector<Port>{{"y", ElementType::kFloat32, {kDynamic, 3}}}});
  return Model(graph, {}).with_class_names(std::move(names), "a test");
}

TEST(RunClasses, GoByNameHoweverItIsSpelt) {
  RunClasses classes({"tench, Tinca tinca", "sea lion", "cat"}, 3);
  EXPECT_EQ(classes.add(three_classes({"Cat", "tench", "sea_lion"})), (Map{2, 0, 1}));
  EXPECT_EQ(classes.count(), 3);
}

TEST(RunClasses, KeepTwoClassesOfOneNameInTheirPlaces) {
  RunClasses classes({"crane", "crane", "cat"}, 3);
  EXPECT_EQ(classes.add(three_classes({"cat", "crane", "crane"})), (Map{2, 1, 0}));
}

TEST(RunClasses, TakeInWhatOnlyAnotherModelHas) {
  RunClasses classes({"cat", "dog"}, 2);
  EXPECT_EQ(classes.add(three_classes({"fox", "dog", "cat"})), (Map{2, 1, 0}));
  EXPECT_EQ(classes.added(), std::vector<std::string>{"fox"});
  EXPECT_TRUE(classes.pairs().empty());
}

TEST(RunClasses, TakeARenamedClassForTheOneInItsPlace) {
  const Model renamed =
      in_run_classes(three_classes({"dog", "cat", "telly"}), {"cat", "dog", "tv"}, 3);
  EXPECT_EQ(renamed.spec().class_map, (Map{1, 0, 2}));
  EXPECT_TRUE(
      in_run_classes(three_classes({"a", "b", "c"}), {"x", "y", "z"}, 3).spec().class_map.empty());
}

TEST(RunClasses, RefuseAnotherNumberOfClassesThatNoNamesExplain) {
  EXPECT_TRUE(refuses([] { in_run_classes(three_classes({}), {}, 5); }, "has 3 classes, not 5"));
  EXPECT_TRUE(refuses([] { in_run_classes(three_classes({"a", "b", "c"}), {"x", "y"}, 2); },
                      "has 3 classes, not 2"));
}

}  // namespace
}  // namespace nnfuzz
