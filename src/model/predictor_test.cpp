#include "model/predictor.h"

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

TEST(Predictor, AQuantizedLayersNeuronsAreTheMeansOfItsValues) {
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
    Predictor predictor(model);
    const PredictionBatch& results = predictor.predict(images.span());
    ASSERT_EQ(results.all_neurons.size(), 9U);
    for (size_t i = 0; i < 9; ++i) EXPECT_NEAR(results.all_neurons[i], results.all_scores[i], 0.01);
  }
}

TEST(Predictor, FeedsAnyLayoutBatchAndChannelOrder) {
  const Images images = flat_colours({{9, 2, 1}, {1, 9, 2}, {2, 1, 9}});
  for (const bool planar : {true, false}) {
    for (const int64_t batch : {kDynamic, int64_t{1}, int64_t{2}}) {
      const Model model(channel_means("Identity", planar, batch), {.preprocess = "raw:bgr"},
                        {.neurons = true});
      Predictor predictor(model);
      const PredictionBatch& results = predictor.predict(images.span());
      EXPECT_EQ(results.predicted, (std::vector{2, 1, 0}));
      EXPECT_EQ(results.all_neurons, (std::vector<float>{1, 2, 9, 2, 9, 1, 9, 1, 2}));
    }
  }
}

TEST(Predictor, ReadsLogitsFromBehindASaturatedSoftmax) {
  const Model model(channel_means("Softmax"), {.preprocess = "raw"}, {.logits = true});
  Predictor predictor(model);
  EXPECT_EQ(predictor.predict(flat_colours({{255, 0, 3}}).span()).all_scores,
            (std::vector<float>{255, 0, 3}));
}

TEST(Predictor, NeverAppliesSoftmaxTwice) {
  for (const char* ending : {"Identity", "Softmax", "LogSoftmax"}) {
    const Model model(channel_means(ending), {.preprocess = "raw"});
    Predictor predictor(model);
    const PredictionBatch& results = predictor.predict(flat_colours({{2, 0, 0}}).span());
    const Examination seen = make_task(model.spec())->test({}, {std::array{&results}, 0});
    EXPECT_NEAR(seen.predictions.main().confidence, std::exp(2) / (std::exp(2) + 2), 1e-5)
        << ending;
  }
}

TEST(Predictor, GivesLabelsAndScoresInTheRunsClasses) {
  const Model model(channel_means("Identity"), {.preprocess = "raw", .class_map = {2, 0, 3}});
  Predictor predictor(model);
  const PredictionBatch& results = predictor.predict(flat_colours({{9, 2, 1}}).span());
  EXPECT_EQ(results.predicted, std::vector{2});
  EXPECT_EQ(results.all_scores, (std::vector<float>{2, -INFINITY, 9, 1}));
}

TEST(Predictor, GivesTagsInTheRunsClasses) {
  const Model model(channel_means("Sigmoid"), {.preprocess = "signed", .class_map = {2, 0, 1}});
  Predictor predictor(model);
  const std::vector<Object> tags =
      predictor.predict(flat_colours({{255, 0, 0}}).span()).annotations.at(0).tags;
  EXPECT_EQ(std::ranges::max(tags, {}, &Object::score).label, 2);
  EXPECT_TRUE(std::ranges::is_sorted(tags, {}, &Object::label));
}

TEST(Predictor, MarksNonFiniteScores) {
  const Model model(channel_means("Reciprocal"), {});
  Predictor predictor(model);
  EXPECT_EQ(predictor.predict(flat_colours({{1, 0, 3}, {3, 1, 2}}).span()).predicted,
            (std::vector{-1, 1}));
}

}  // namespace
}  // namespace nnfuzz
