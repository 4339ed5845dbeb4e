// Each operator against ONNX Runtime, and its gradient against finite differences.
#include "learn/torch/network.h"

#include <set>

#include "base/testing.h"
#include "learn/architectures.h"
#include "learn/fit.h"
#include "learn/gan_networks.h"
#include "learn/torch/classifier.h"
#include "learn/weights.h"

namespace nnfuzz {
namespace {

using Ints = std::vector<int64_t>;
using Operand = std::variant<std::monostate, Tensor>;

Tensor random_tensor(const Dims& dims, double low = -1) {
  return from_torch(at::empty(dims).uniform_(low, 1));
}
Tensor int_list(const Ints& values) { return Tensor::of_ints({std::ssize(values)}, values); }
Tensor real_scalar(float value) { return Tensor::of_floats({}, {&value, 1}); }

// One node. Its first input is random and fed; the others are constants.
struct OperatorCase {
  std::string op;
  Dims dims;
  std::vector<Operand> constants;
  Attributes attributes;
  double low = -1;  // of the first input
};

const Dims kImage = {2, 4, 7, 6};

std::vector<OperatorCase> layer_cases() {
  const Tensor kernel = random_tensor({3, 4, 3, 2});
  const Tensor four = random_tensor({4}, 0.5);
  const Attributes pool = {{"kernel_shape", Ints{3, 2}}, {"strides", Ints{2, 2}}};
  const auto pool_with = [&](Attributes more) {
    more.insert(pool.begin(), pool.end());
    return more;
  };
  const std::vector<float> scales = {1, 1, 2, 3};
  return {
      {"Conv", kImage, {kernel, random_tensor({3})}, {{"pads", Ints{1, 1, 1, 1}}}},
      {"Conv", kImage, {kernel}, {{"pads", Ints{0, 1, 2, 0}}, {"dilations", Ints{2, 1}}}},
      {"Conv", kImage, {kernel}, {{"auto_pad", "SAME_UPPER"}}},
      {"Conv", kImage, {kernel}, {{"auto_pad", "SAME_LOWER"}, {"strides", Ints{2, 1}}}},
      {"Conv", kImage, {kernel, random_tensor({3})}, {{"strides", Ints{3, 5}}}},
      {"Conv",
       {2, 3, 12, 11},
       {random_tensor({5, 3, 7, 7})},
       {{"pads", Ints{3, 3, 3, 3}}, {"strides", Ints{2, 2}}}},
      {"Conv", kImage, {random_tensor({4, 1, 3, 3})}, {{"group", 4L}}},
      {"ConvTranspose",
       kImage,
       {random_tensor({4, 2, 4, 4})},
       {{"strides", Ints{2, 2}}, {"pads", Ints{1, 1, 1, 1}}, {"output_padding", Ints{1, 0}}}},
      {"Gemm", {2, 5}, {random_tensor({4, 5}), four}, {{"transB", 1L}, {"beta", 0.5F}}},
      {"Gemm", {5, 2}, {random_tensor({5, 4})}, {{"transA", 1L}, {"alpha", 2.0F}}},
      {"MatMul", {2, 3, 5}, {random_tensor({5, 4})}},
      {"BatchNormalization", kImage, {four, random_tensor({4}), random_tensor({4}), four}},
      {"LayerNormalization", {3, 4}, {four, random_tensor({4})}},
      {"MaxPool", kImage, {}, pool_with({{"ceil_mode", 1L}, {"pads", Ints{1, 0, 1, 0}}})},
      {"MaxPool", kImage, {}, pool_with({{"pads", Ints{0, 0, 2, 1}}})},
      {"AveragePool", kImage, {}, pool_with({{"pads", Ints{1, 1, 1, 1}}})},
      {"AveragePool", kImage, {}, pool_with({{"pads", Ints{0, 0, 2, 1}}})},
      {"AveragePool",
       kImage,
       {},
       pool_with({{"pads", Ints{0, 0, 2, 1}}, {"count_include_pad", 1L}})},
      {"MaxPool", kImage, {}, pool_with({{"ceil_mode", 1L}, {"pads", Ints{0, 0, 2, 1}}})},
      {"MaxPool", {2, 3, 9}, {}, {{"kernel_shape", Ints{3}}, {"strides", Ints{2}}}},
      {"AveragePool", kImage, {}, pool_with({{"ceil_mode", 1L}, {"pads", Ints{0, 0, 1, 1}}})},
      {"GlobalAveragePool", {2, 3, 9}},
      {"GlobalMaxPool", {2, 3, 9}},
      {"InstanceNormalization", kImage, {four, random_tensor({4})}},
      {"Resize", kImage, {{}, {}, int_list({2, 4, 10, 5})}, {{"mode", "linear"}}},
      {"Resize", kImage, {{}, {}, int_list({2, 4, 9, 13})}, {{"mode", "cubic"}}},
      {"Resize", kImage, {{}, {}, int_list({2, 4, 11, 4})}},
      {"Reciprocal", kImage, {}, {}, 0.5},
      {"ReduceL2", kImage, {}, {{"axes", Ints{1}}}},
      {"Softplus", kImage},
      {"Split", kImage, {int_list({4})}, {{"axis", 1L}}},
      {"Tile", kImage, {int_list({1, 2, 1, 3})}},
      {"GlobalAveragePool", kImage},
      {"GlobalMaxPool", kImage},
      {"Dropout", kImage, {real_scalar(0.5)}},
      {"Resize", kImage, {{}, Tensor::of_floats({4}, scales)}},
  };
}

std::vector<OperatorCase> math_cases() {
  std::vector<OperatorCase> cases = {
      {"Clip", kImage, {real_scalar(-0.25), real_scalar(0.5)}},
      {"Clip", kImage, {{}, real_scalar(0.5)}},
      {"HardSigmoid", kImage, {}, {{"alpha", 0.9F}}},
      {"LeakyRelu", kImage, {}, {{"alpha", 0.3F}}},
      {"Log", kImage, {}, {}, 0.5},
      {"Sqrt", kImage, {}, {}, 0.5},
      {"Pow", kImage, {real_scalar(2)}},
      {"Softmax", kImage, {}, {{"axis", 1L}}},
      {"ReduceMean", kImage, {}, {{"axes", Ints{-1, 2}}, {"keepdims", 0L}}},
      {"ReduceMax", kImage, {}, {{"axes", Ints{1}}}},
      {"ReduceSum", kImage, {int_list({1})}},
  };
  for (const char* op :
       {"Abs", "Elu", "Erf", "Exp", "HardSwish", "LogSoftmax", "Neg", "Relu", "Sigmoid", "Tanh"}) {
    cases.push_back({op, kImage});
  }
  for (const char* op : {"Add", "Div", "Max", "Min", "Mul", "PRelu", "Sub", "Sum"}) {
    cases.push_back({op, kImage, {random_tensor({4, 1, 1}, 0.5)}});
  }
  return cases;
}

std::vector<OperatorCase> shape_cases() {
  const Tensor pads = int_list({0, 0, 1, 2, 0, 0, 3, 0});
  return {
      {"Cast", kImage, {}, {{"to", 1L}}},
      {"Concat", kImage, {random_tensor({2, 4, 1, 6})}, {{"axis", -2L}}},
      {"DepthToSpace", {2, 8, 2, 3}, {}, {{"blocksize", 2L}}},
      {"DepthToSpace", {2, 8, 2, 3}, {}, {{"blocksize", 2L}, {"mode", "CRD"}}},
      {"Expand", {3, 1}, {int_list({2, 1, 4})}},
      {"Flatten", kImage, {}, {{"axis", 2L}}},
      {"Gather", kImage, {int_list({-1, 0, 0})}, {{"axis", 2L}}},
      {"Identity", kImage},
      {"Pad", kImage, {pads, real_scalar(0.5)}},
      {"Pad", kImage, {pads}, {{"mode", "reflect"}}},
      {"Pad", kImage, {pads}, {{"mode", "edge"}}},
      {"Reshape", kImage, {int_list({0, -1, 3})}},
      {"Slice",
       kImage,
       {int_list({1, -2}), int_list({99, -99}), int_list({1, 3}), int_list({2, -2})}},
      {"Squeeze", {1, 3, 1}, {int_list({-1})}},
      {"Transpose", kImage, {}, {{"perm", Ints{0, 2, 3, 1}}}},
      {"Unsqueeze", {3, 2}, {int_list({-1, 0})}},
  };
}

Graph graph_of(const Dims& dims, GraphEdit edit) {
  edit.add_inputs = {{"x", ElementType::kFloat32, dims}};
  edit.outputs = {{Port{"y"}}};
  return Graph::empty("case").edited(edit);
}

Graph graph_of(const OperatorCase& one) {
  GraphEdit edit{.add_nodes = {{one.op, {"x"}, {"y"}, one.attributes}}};
  for (size_t i = 0; i < one.constants.size(); ++i) {
    const auto* value = std::get_if<Tensor>(&one.constants[i]);
    edit.add_nodes[0].inputs.push_back(value != nullptr ? fmt::format("c{}", i) : "");
    if (value != nullptr) edit.constants[fmt::format("c{}", i)] = *value;
  }
  return graph_of(one.dims, edit);
}

at::Tensor on_runtime(const Session& session, const at::Tensor& x) {
  return to_torch(session.run({{"x", from_torch(x)}}, {"y"})[0]);
}

// The slope along a random direction is measured on ONNX Runtime, so it owes nothing to LibTorch.
void expect_same_values_and_gradient(const Graph& graph, const at::Tensor& x) {
  const Session session(graph);
  const at::Tensor expected = on_runtime(session, x);
  const at::Tensor ours = Network(graph, at::kCPU).run({{"x", x.requires_grad_()}}, {"y"})[0];
  ASSERT_EQ(ours.sizes().vec(), expected.sizes().vec());
  EXPECT_TRUE(ours.allclose(expected, 1e-4, 1e-5));

  const at::Tensor mix = at::randn_like(expected);
  (ours * mix).sum().backward();
  const at::Tensor nudge = at::randn_like(x) * 2e-4;
  const at::Tensor change = on_runtime(session, x + nudge) - on_runtime(session, x - nudge);
  const at::Tensor terms = x.grad() * nudge;
  EXPECT_GT(terms.norm().item<double>(), 0);
  EXPECT_NEAR(terms.sum().item<double>(), (change * mix).sum().item<double>() / 2,
              0.02 * terms.norm().item<double>());
}

TEST(Network, AStridedPointwiseConvolutionHasTheGradientOfItsWeights) {
  const OperatorCase one{"Conv",
                         {8, 3, 31, 32},
                         {random_tensor({32, 3, 1, 1})},
                         {{"strides", Ints{2, 3}}, {"pads", Ints{1, 0, 0, 1}}}};
  const Graph graph = graph_of(one);
  Network network(graph, at::kCPU);
  const at::Tensor kernel = network.weights().at("c0").requires_grad_();
  const at::Tensor x = at::randn(one.dims).contiguous(at::MemoryFormat::ChannelsLast);
  const at::Tensor y = network.run({{"x", x}}, {"y"})[0];
  ASSERT_TRUE(y.allclose(on_runtime(Session(graph), x), 1e-4, 1e-5));
  y.sum().backward();
  const at::Tensor pixels_read = x.slice(2, 1, {}, 2).slice(3, 0, {}, 3).sum({0, 2, 3});
  EXPECT_TRUE(kernel.grad().flatten(1).allclose(pixels_read.expand({32, 3}), 1e-3, 1e-3));
}

TEST(Network, OperatorsMatchRuntimeAndFiniteDifferences) {
  at::manual_seed(1);
  std::set<std::string> untested;
  for (const auto& entry : all_operators()) untested.insert(entry.first);
  for (const auto& cases : {layer_cases(), math_cases(), shape_cases()}) {
    for (const OperatorCase& one : cases) {
      SCOPED_TRACE(fmt::format("{}, case {}", one.op, &one - cases.data()));
      expect_same_values_and_gradient(graph_of(one), at::empty(one.dims).uniform_(one.low, 1));
      untested.erase(one.op);
    }
  }
  // The next test has four of these, and ONNX's node tests have the values of the rest.
  EXPECT_EQ(untested, (std::set<std::string>{"ConstantOfShape", "Equal", "Gelu",
                                             "GroupNormalization", "ImageScaler", "Mish", "Mod",
                                             "Range", "Shape", "Upsample", "Where"}));
}

TEST(Network, ComputesWithShapes) {
  const GraphEdit edit{.add_nodes = {{"Shape", {"x"}, {"dims"}},
                                     {"Div", {"dims", "two"}, {"halves"}},
                                     {"ConstantOfShape", {"dims"}, {"zeros"}},
                                     {"Equal", {"halves", "two"}, {"is_two"}},
                                     {"Where", {"is_two", "x", "zeros"}, {"y"}}},
                       .constants = {{"two", int_list({2})}}};
  expect_same_values_and_gradient(graph_of({5, 2}, edit), at::randn({5, 2}));
}

TEST(Network, KeepsATensorThatIsAlsoReadBeforeItsActivation) {
  const GraphEdit edit{.add_nodes = {{"Add", {"x", "x"}, {"sum"}},
                                     {"Relu", {"sum"}, {"active"}},
                                     {"Sub", {"active", "sum"}, {"y"}}}};
  expect_same_values_and_gradient(graph_of({9}, edit), at::arange(9) - 4.5);
}

TEST(Network, ListsEveryUnsupportedOperatorThatTheOutputNeeds) {
  const Graph graph = graph_of(
      {3},
      {.add_nodes = {{"Sin", {"x"}, {"a"}}, {"Tan", {"x"}, {"unused"}}, {"Cos", {"a"}, {"y"}}}});
  EXPECT_TRUE(refuses([&] { Network(graph, at::kCPU); }, "through Cos, Sin;"));
}

TEST(Network, WritesWeightsBackWhereverTheyWereAndLeavesScalingAlone) {
  const std::vector<float> ones(4, 1);
  const Tensor half = Tensor::of_floats({2, 2}, ones, ElementType::kFloat16);
  const Graph graph =
      graph_of({1, 2}, {.add_nodes = {{"Constant", {}, {"w16"}, {{"value", half}}},
                                      {"Cast", {"w16"}, {"w"}, {{"to", 1L}}},
                                      {"Add", {"x", "offset"}, {"shifted"}},
                                      {"MatMul", {"shifted", "w"}, {"product"}},
                                      {"Add", {"bias", "product"}, {"y"}}},
                        .constants = {{"offset", real_scalar(1)}, {"bias", real_scalar(1)}}});
  EXPECT_EQ(find_weights(graph).learned, (std::set<std::string>{"bias", "w16"}));
  const Network network(graph, at::kCPU);
  for (const auto& entry : network.weights()) entry.second.mul_(3);
  EXPECT_EQ(network.trained().constant("w16")->type, ElementType::kFloat16);
  EXPECT_TRUE((on_runtime(Session(network.trained()), at::zeros({1, 2})) == 9).all().item<bool>());
}

TEST(Classifier, EveryArchitectureAgreesWithRuntime) {
  const Shape shape{20, 17, 3};
  const Image noise{shape, std::vector<uint8_t>(2 * shape.size(), 200)};
  for (const std::string& name : architecture_names()) {
    const Model model(build_classifier({name, shape, 3, "imagenet"}, 1), {},
                      {.logits = true, .neurons = true, .absolute = true});
    const Classifier classifier(model, true, {shape, noise.pixels.data(), 2}, at::kCPU);
    const Activity activity = classifier.read(at::rand({5, 3, 20, 17}));
    EXPECT_EQ(activity.logits.sizes().vec(), (Dims{5, 3})) << name;
    EXPECT_EQ(activity.neurons.sizes().vec(), (Dims{5, model.neurons()})) << name;
  }
}

TEST(Classifier, RefusesResultsThatAreNotRuntimes) {
  const Shape shape{16, 16, 1};
  const Model model(build_classifier({"lenet1", shape, 3}, 1), {},
                    {.logits = true, .neurons = true, .layers = {"logits"}});
  const std::vector<uint8_t> pixels(shape.size(), 200);
  // Absolute values on one side only stand for a faulty operator.
  EXPECT_TRUE(refuses([&] { Classifier(model, true, {shape, pixels.data(), 1}, at::kCPU); },
                      "differ from ONNX Runtime's"));
}

TEST(Fit, MutantsChangeWhatIsLearnt) {
  const Shape shape{16, 16, 1};
  const Model model(build_classifier({"lenet1", shape, 3}, 1), {}, {.logits = true});
  const Samples samples{trial_images(shape, 255), {0, 1}};
  WorkerPool pool(1);
  const auto learnt = [&](const std::optional<MutantSettings>& mutants) {
    const std::unique_ptr<Fit> fit =
        start_fit(model, samples, {.batch = 2, .mutants = mutants}, {});
    for (size_t step = 0; step < 4; ++step) fit->step(step, 0.5);
    return fit->result().hash();
  };
  EXPECT_EQ(learnt({}), learnt({}));
  EXPECT_NE(learnt({{default_mutation({false, shape}), false, samples.size(), &pool}}), learnt({}));
}

TEST(Generators, AgreeWithRuntimeAtAnySizeAndUseTheTargetsOwnTransformer) {
  for (const Shape shape : {Shape{28, 28, 1}, Shape{21, 34, 3}}) {
    const GeneratorInfo info{.layer_sizes = {2, 3}, .shape = shape, .classes = 3, .noise_size = 4};
    const NamedTensors feeds = {{"noise", at::randn({2, 4})},
                                {"class", at::tensor(Ints{2, 0})},
                                {"neuron", at::tensor(Ints{1, 2})}};
    for (const Graph& graph :
         {valid_generator(info, Upsampling::kTransposed, 1),
          valid_generator(info, Upsampling::kResized, 1),
          valid_generator(info, Upsampling::kStyled, 1), paper_generator(info, 1)}) {
      const Tensor expected = Session(graph).run({{"noise", from_torch(feeds.at("noise"))},
                                                  {"class", int_list({2, 0})},
                                                  {"neuron", int_list({1, 2})}},
                                                 {"image"})[0];
      EXPECT_EQ(expected.dims, (Dims{2, shape.channels, shape.height, shape.width}));
      EXPECT_TRUE(
          Network(graph, at::kCPU).run(feeds, {"image"})[0].allclose(to_torch(expected), 1e-4));
    }
    const auto out = Network(paper_generator(info, 1), at::kCPU)
                         .run(feeds, {transformer_output(0), transformer_output(1), "transformed"});
    EXPECT_TRUE(out[2][0].allclose(out[0][0]) && out[2][1].allclose(out[1][1]));
  }
}

}  // namespace
}  // namespace nnfuzz
