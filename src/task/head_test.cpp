#include "base/testing.h"
#include "task/table.h"

namespace nnfuzz {
namespace {

constexpr Shape kInput{32, 32, 3};
constexpr int64_t kCells = 16 + 4 + 1;  // at strides 8, 16 and 32

NamedTensor tensor(const char* name, const Dims& dims, std::vector<float> values = {}) {
  values.resize(element_count(dims));
  return {name, Tensor::of_floats(dims, values)};
}

struct Read {
  std::string task;
  std::string decode;
  PredictionBatch batch;

  const Annotation& annotation() const { return batch.annotations.at(0); }
};

// Finds the head of a model that gives these outputs, and reads them for an image of that shape.
Read read(const std::vector<NamedTensor>& outputs, const ModelSpec& spec = {}, Shape image = kInput,
          const char* op = "Relu") {
  GraphEdit edit{.add_inputs = {{"x", ElementType::kFloat32, {1, 3, 32, 32}}},
                 .outputs = std::vector<Port>()};
  Trial trial;
  for (const auto& [name, values] : outputs) {
    edit.add_nodes.push_back({op, {"x"}, {name}});
    edit.outputs->push_back({name, values.type, values.dims});
    trial.tensors[name] = values;
  }
  const Graph graph = Graph::empty("model.onnx").edited(edit);
  const auto [task, head] =
      find_head({graph, graph, spec, kInput, 0, "", [&](const auto& /*names*/) { return trial; }});
  head->complete(trial, nullptr, {}, {});
  Read result{task->name, head->reading.name, {.shape = image, .width = head->width}};
  result.batch.resize(1);
  std::vector<std::vector<float>> floats;
  for (const std::string& name : head->tensors) floats.push_back(trial.tensors.at(name).floats());
  head->read(std::vector<Values>(floats.begin(), floats.end()), result.batch, 0);
  return result;
}

void expect_box(const Read& found, const char* decode, const Box& box, int32_t label, float score) {
  EXPECT_EQ(found.decode, decode);
  const Object best = std::ranges::max(found.annotation().boxes, {}, &Object::score);
  EXPECT_GT(iou(best.box, box), 0.999) << decode;
  EXPECT_EQ(best.label, label) << decode;
  EXPECT_NEAR(best.score, score, 1e-3) << decode;
}

TEST(Heads, YoloV8RunsColumnByColumnAndItsBoxesComeInTheImagesPixels) {
  std::vector<float> values(6 * kCells);
  for (const auto [column, value] : {std::pair(0, 16.0F), {1, 8}, {2, 8}, {3, 4}, {5, 0.9F}})
    values[column * kCells + 3] = value;
  expect_box(read({tensor("y", {1, 6, kCells}, values)}, {}, {64, 96, 3}), "yolov8",
             {36, 12, 60, 20}, 1, 0.9F);
}

TEST(Heads, YoloxIsRelativeToItsCellAndHasAnObjectness) {
  std::vector<float> values(kCells * 7);
  std::ranges::copy(std::array{0.5F, 0.5F, std::log(2.0F), 0.0F, 0.5F, 0.1F, 0.8F},
                    values.begin() + 5 * 7);
  expect_box(read({tensor("y", {1, kCells, 7}, values)}), "yolox", {4, 8, 20, 16}, 1, 0.4F);
}

TEST(Heads, ListsOfDetectionsAreReadAsTheyAre) {
  expect_box(read({tensor("y", {1, 10, 6}, {5, 6, 20, 30, 0.7F, 12})}), "end2end", {5, 6, 20, 30},
             12, 0.7F);
  expect_box(read({tensor("boxes", {1, 2, 4}, {5, 6, 20, 30}), tensor("labels", {1, 2}, {3}),
                   tensor("scores", {1, 2}, {0.6F})}),
             "torchvision", {5, 6, 20, 30}, 3, 0.6F);
}

TEST(Heads, DetrsLastLogitIsNoObject) {
  const float nine = std::log(9.0F);
  expect_box(read({tensor("logits", {1, 3, 3}, {-30, nine, 0, 0, 0, 9, 0, 0, 9}),
                   tensor("pred_boxes", {1, 3, 4}, {0.5F, 0.5F, 0.5F, 0.25F})}),
             "detr", {8, 12, 24, 20}, 1, 0.9F);
}

TEST(Heads, ACoarseMaskIsEnlargedToTheImage) {
  std::vector<float> values(2 * 8 * 8, 1);
  std::fill_n(values.begin(), 4 * 8, 0);
  std::fill_n(values.end() - 4 * 8, 4 * 8, 0);
  const Read found = read({tensor("y", {1, 2, 8, 8}, values)});
  EXPECT_EQ(found.task, "segment");
  std::vector<uint8_t> top_half(32 * 32);
  std::fill_n(top_half.begin(), 16 * 32, 1);
  EXPECT_EQ(found.annotation().mask, top_half);
}

TEST(Heads, ARowOfScoresIsAClassifiersUnlessTheyAreSigmoids) {
  const std::vector row{tensor("y", {1, 3}, {0.2F, 0.9F, 0.7F})};
  EXPECT_EQ(read(row).batch.predicted, std::vector{1});
  EXPECT_EQ(read(row, {}, kInput, "Sigmoid").annotation().tags.at(2).score, 0.7F);
  EXPECT_EQ(read(row, {.task = "classify"}, kInput, "Sigmoid").task, "classify");
  const Read single = read({tensor("y", {1, 1}, {0.8F})}, {}, kInput, "Sigmoid");
  EXPECT_EQ(single.batch.predicted, std::vector{1});
  EXPECT_NEAR(single.batch.all_scores.at(1), std::log(4), 1e-5);
}

TEST(Heads, ValuesThatAreNotFiniteAreMarkedForEveryTask) {
  EXPECT_EQ(read({tensor("y", {1, 3}, {1, NAN})}).batch.predicted[0], kNotFinite);
  EXPECT_EQ(read({tensor("y", {1, 2, 8, 8}, {INFINITY})}).batch.predicted[0], kNotFinite);
}

TEST(Heads, WhatCannotBeReadIsRefusedWithTheFlagThatHelps) {
  EXPECT_TRUE(refuses([] { read({tensor("y", {1, 50, 9})}); }, "give --decode"));
  EXPECT_TRUE(refuses([] { read({tensor("y", {1, 10})}, {.task = "segment"}); }, "hold no mask"));
  EXPECT_TRUE(refuses([] { read({tensor("y", {1, 10})}, {.task = "segment", .decode = "ssd"}); },
                      "--decode ssd"));
  EXPECT_TRUE(refuses([] { read({tensor("y", {1, 10})}, {.output = "z"}); }, "has no output 'z'"));
}

}  // namespace
}  // namespace nnfuzz
