#include "runtime/runner.h"

#include <cmath>

#include "base/testing.h"

namespace nnfuzz {
namespace {

// Three scores: the mean of each channel of a 4x4 colour image, through `ending`.
Graph channel_means(const std::string& ending, bool planar = true, int64_t batch = kDynamic) {
  return Graph::empty("means.onnx")
      .edited({.add_nodes = {{"Transpose",
                              {"x"},
                              {"planes"},
                              {{"perm", planar ? Dims{0, 1, 2, 3} : Dims{0, 3, 1, 2}}}},
                             {"GlobalAveragePool", {"planes"}, {"pool"}},
                             {"Flatten", {"pool"}, {"means"}},
                             {ending, {"means"}, {"y"}}},
               .add_inputs = {{"x", ElementType::kFloat32,
                               planar ? Dims{batch, 3, 4, 4} : Dims{batch, 4, 4, 3}}},
               .outputs = std::vector<Port>{{"y", ElementType::kFloat32, {batch, 3}}}});
}

Images flat_colours(const std::vector<std::array<uint8_t, 3>>& colours) {
  Images images{{4, 4, 3}, {}};
  for (const auto& colour : colours) {
    for (int pixel = 0; pixel < 16; ++pixel) images.add(colour);
  }
  return images;
}

TEST(Runner, AQuantizedLayersNeuronsAreTheMeansOfItsValues) {
  // Large enough to fill the narrow sums twice, and to leave a remainder.
  Images images{{190, 181, 3}, {}};
  images.resize(3);
  for (size_t i = 0; i < images.pixels.size(); ++i)
    images.pixels[i] = i % 3 == 0 ? 255 : i * i % 251;
  for (const ElementType type : {ElementType::kUint8, ElementType::kInt8}) {
    const Graph graph =
        Graph::empty("bytes.onnx")
            .edited({.add_nodes = {{"QuantizeLinear", {"x", "scale", "zero"}, {"bytes"}},
                                   {"DequantizeLinear", {"bytes", "scale", "zero"}, {"values"}},
                                   {"GlobalAveragePool", {"values"}, {"pool"}},
                                   {"Flatten", {"pool"}, {"y"}}},
                     .constants = {{"scale", Tensor::of_floats({}, std::vector{2.5F})},
                                   {"zero", Tensor{type, {}, "\x9c"}}},
                     .add_inputs = {{"x", ElementType::kFloat32, {kDynamic, 3, 190, 181}}},
                     .outputs = std::vector<Port>{{"y", ElementType::kFloat32, {kDynamic, 3}}}});
    const Model model(graph, {.preprocess = "raw"}, {.neurons = true, .layers = {"values"}});
    Runner runner(model);
    const Results& results = runner.run(images.span());
    ASSERT_EQ(results.all_neurons.size(), 9U);
    for (size_t i = 0; i < 9; ++i) EXPECT_NEAR(results.all_neurons[i], results.all_logits[i], 0.01);
  }
}

TEST(Runner, FeedsAnyLayoutBatchAndChannelOrder) {
  const Images images = flat_colours({{9, 2, 1}, {1, 9, 2}, {2, 1, 9}});
  for (const bool planar : {true, false}) {
    for (const int64_t batch : {kDynamic, int64_t{1}, int64_t{2}}) {
      const Model model(channel_means("Identity", planar, batch), {.preprocess = "raw:bgr"},
                        {.neurons = true});
      Runner runner(model);
      const Results& results = runner.run(images.span());
      EXPECT_EQ(results.predicted, (std::vector{2, 1, 0}));
      EXPECT_EQ(results.all_neurons, (std::vector<float>{1, 2, 9, 2, 9, 1, 9, 1, 2}));
    }
  }
}

TEST(Runner, ReadsLogitsFromBehindASaturatedSoftmax) {
  const Model model(channel_means("Softmax"), {.preprocess = "raw"}, {.logits = true});
  Runner runner(model);
  EXPECT_EQ(runner.run(flat_colours({{255, 0, 3}}).span()).all_logits,
            (std::vector<float>{255, 0, 3}));
}

TEST(Runner, NeverAppliesSoftmaxTwice) {
  for (const char* ending : {"Identity", "Softmax", "LogSoftmax"}) {
    const Model model(channel_means(ending), {.preprocess = "raw"});
    Runner runner(model);
    const Results& results = runner.run(flat_colours({{2, 0, 0}}).span());
    EXPECT_NEAR(confidence(results.logits(0), 0), std::exp(2) / (std::exp(2) + 2), 1e-5) << ending;
  }
}

TEST(Runner, MarksNonFiniteScores) {
  const Model model(channel_means("Reciprocal"), {});
  Runner runner(model);
  EXPECT_EQ(runner.run(flat_colours({{1, 0, 3}, {3, 1, 2}}).span()).predicted,
            (std::vector{-1, 1}));
}

}  // namespace
}  // namespace nnfuzz
