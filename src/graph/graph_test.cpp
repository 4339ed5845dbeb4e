#include "graph/graph.h"

#include <cmath>

#include "base/testing.h"
#include "graph/layers.h"
#include "graph/quantize.h"

namespace nnfuzz {
namespace {

using Names = std::vector<std::string>;

// Input "x"; the constants "w" (1,000 values) and "k"; the last node's output.
Graph graph_of(const std::vector<Node>& nodes) {
  std::vector<float> weights(1000);
  for (size_t i = 0; i < weights.size(); ++i)
    weights[i] = 1 + (static_cast<float>(i) + 0.25F) / 1024;
  return Graph::empty("test.onnx")
      .edited({.add_nodes = nodes,
               .constants = {{"w", Tensor::of_floats({1000}, weights)},
                             {"k", Tensor::of_floats({}, std::vector{0.1F})}},
               .add_inputs = {{"x", ElementType::kFloat32, {kDynamic, 1, 8, 8}}},
               .outputs = std::vector<Port>{{nodes.back().outputs[0]}}});
}

Names layer_names(const std::vector<Node>& nodes) {
  Names names;
  for (const LayerSite& site : default_layers(graph_of(nodes))) names.push_back(site.name);
  return names;
}

TEST(Layers, EndAfterBiasNormalisationAndActivation) {
  EXPECT_EQ(layer_names({{"Conv", {"x", "w"}, {"conv"}},
                         {"BatchNormalization", {"conv", "w", "w", "w", "w"}, {"norm"}},
                         {"Relu", {"norm"}, {"relu"}},
                         {"MaxPool", {"relu"}, {"pool"}},
                         {"Flatten", {"pool"}, {"flat"}},
                         {"MatMul", {"flat", "w"}, {"product"}},
                         {"Add", {"product", "w"}, {"logits"}},
                         {"Softmax", {"logits"}, {"scores"}}}),
            (Names{"relu", "pool", "scores"}));
}

TEST(Layers, AShortcutAndItsBranchAreOne) {
  EXPECT_EQ(layer_names({{"Conv", {"x", "w"}, {"branch"}},
                         {"Conv", {"x", "w"}, {"shortcut"}},
                         {"Add", {"branch", "shortcut"}, {"sum"}},
                         {"Relu", {"sum"}, {"out"}}}),
            (Names{"out"}));
}

TEST(Layers, SeeThroughSiluAndGeluButNotAttention) {
  const std::vector<Node> nodes{{"Conv", {"x", "w"}, {"conv"}},
                                {"Sigmoid", {"conv"}, {"gate"}},
                                {"Mul", {"conv", "gate"}, {"silu"}},
                                {"Transpose", {"silu"}, {"last"}, {{"perm", Dims{0, 2, 3, 1}}}},
                                {"MatMul", {"last", "w"}, {"dense"}},
                                {"Div", {"dense", "k"}, {"a"}},
                                {"Erf", {"a"}, {"b"}},
                                {"Add", {"b", "k"}, {"c"}},
                                {"Mul", {"dense", "c"}, {"d"}},
                                {"Mul", {"d", "k"}, {"gelu"}},
                                {"MatMul", {"gelu", "gelu"}, {"attention"}}};
  EXPECT_EQ(layer_names(nodes), (Names{"silu", "gelu"}));
  const Graph graph = graph_of(nodes);
  EXPECT_EQ(feature_axis(graph, "silu", 4), 1);
  EXPECT_EQ(feature_axis(graph, "last", 4), 3);
  EXPECT_EQ(feature_axis(graph, "gelu", 4), 3);
}

TEST(Layers, AreReadAfterDequantizingUnderTheirOwnName) {
  const Graph graph = graph_of({{"Conv", {"x", "w"}, {"conv"}},
                                {"QuantizeLinear", {"conv", "k"}, {"q"}},
                                {"DequantizeLinear", {"q", "k"}, {"dq"}}});
  EXPECT_EQ(default_layers(graph).at(0).name, "conv");
  EXPECT_EQ(default_layers(graph).at(0).tensor, "dq");
  EXPECT_TRUE(refuses([&] { named_layers(graph, {"w"}); }, "has no layer 'w'"));
}

TEST(Graph, SortsItsNodesAndRefusesCyclesAndJunk) {
  const Graph graph = graph_of({{"Relu", {"a"}, {"b"}}, {"Neg", {"x"}, {"a"}}});
  EXPECT_EQ(Graph::parse(graph.serialize(), "copy").nodes().at(0).op, "Neg");
  EXPECT_TRUE(refuses([] { graph_of({{"Relu", {"a"}, {"b"}}, {"Neg", {"b"}, {"a"}}}); }, "cycle"));
  EXPECT_TRUE(refuses([] { Graph::parse("PK\3\4", "model.pt"); }, "export the model to ONNX"));
}

TEST(Half, RoundsTiesToEvenAndOverflows) {
  const std::vector<float> values{-2, 65504, 2049, 2051, 0x1p-24F, 65520};
  EXPECT_EQ(Tensor::of_floats({6}, values, ElementType::kFloat16).floats(),
            (std::vector<float>{-2, 65504, 2048, 2052, 0x1p-24F, INFINITY}));
}

TEST(Quantize, RoundsExactlyTheShareAskedFor) {
  const Graph graph = graph_of({{"Mul", {"x", "w"}, {"a"}}, {"Mul", {"a", "k"}, {"b"}}});
  const Graph half = round_weights_to_half(graph, 0.3, 1).graph;
  const auto before = graph.constant("w")->floats();
  const auto after = half.constant("w")->floats();
  int changed = 0;
  for (size_t i = 0; i < before.size(); ++i) changed += before[i] != after[i] ? 1 : 0;
  EXPECT_EQ(changed, 300);
  EXPECT_EQ(half.constant("k")->floats()[0], 0.1F);
  EXPECT_EQ(half.hash(), round_weights_to_half(graph, 0.3, 1).graph.hash());
  EXPECT_NE(half.hash(), round_weights_to_half(graph, 0.3, 2).graph.hash());
}

}  // namespace
}  // namespace nnfuzz
