// ONNX's own tests of each operator, from the installed onnx package.
#include <onnx/onnx_pb.h>

#include <set>

#include "base/testing.h"
#include "base/text.h"
#include "graph/proto.h"
#include "learn/torch/network.h"

namespace nnfuzz {
namespace {

fs::path node_tests() {
  const char* prefix = std::getenv("CONDA_PREFIX");
  return fs::path(prefix != nullptr ? prefix : "") /
         "lib/python3.11/site-packages/onnx/backend/test/data/node";
}

// Empty for a sequence, or a type that nnfuzz has no name for.
std::optional<at::Tensor> test_tensor(const fs::path& folder, const char* kind, size_t i,
                                      const Port& port) {
  onnx::TensorProto proto;
  if (element_size(port.type) == 0 ||
      !proto.ParseFromString(read_file(folder / fmt::format("test_data_set_0/{}_{}.pb", kind, i))))
    return std::nullopt;
  return to_torch(*from_proto(proto, {}));
}

enum class NodeResult { kPassed, kOtherType, kRefused, kWrong };

NodeResult run_node_test(const fs::path& folder, const Graph& graph) try {
  NamedTensors feeds;
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    const auto value = test_tensor(folder, "input", i, graph.inputs()[i]);
    if (!value) return NodeResult::kOtherType;
    feeds[graph.inputs()[i].name] = *value;
  }
  // Of any operator but Split, only the first output is computed.
  const size_t count = graph.nodes()[0].op == "Split" ? graph.outputs().size() : 1;
  for (size_t i = 0; i < count; ++i) {
    const Port& port = graph.outputs()[i];
    const auto expected = test_tensor(folder, "output", i, port);
    if (!expected) return NodeResult::kOtherType;
    const at::Tensor found = Network(graph, at::kCPU, {port.name}).run(feeds, {port.name})[0];
    if (found.sizes() != expected->sizes() ||
        !found.to(at::kDouble).allclose(expected->to(at::kDouble), 2e-3, 1e-4, true))
      return NodeResult::kWrong;
  }
  return NodeResult::kPassed;
} catch (const InputError&) {
  return NodeResult::kRefused;
}

TEST(NodeTests, EachPassesOrIsRefusedAsTheManualSays) {
  std::set<std::string> unproven;
  for (const auto& entry : all_operators()) unproven.insert(entry.first);
  std::set<std::string> refused;
  for (const fs::directory_entry& entry : fs::directory_iterator(node_tests())) {
    const std::string name = entry.path().filename().string().substr(5);
    // With a fractional size, ONNX aligns corners by the exact size and ONNX Runtime by the
    // rounded.
    const bool disputed =
        name.starts_with("resize_downsample_scales") && name.ends_with("align_corners");
    if (name.find("expanded") != std::string::npos || name.starts_with("optional") || disputed)
      continue;
    const Graph graph = Graph::load(entry.path() / "model.onnx");
    if (graph.nodes().size() != 1 || !all_operators().contains(graph.nodes()[0].op)) continue;
    const NodeResult result = run_node_test(entry.path(), graph);
    EXPECT_NE(result, NodeResult::kWrong) << name;
    if (result == NodeResult::kPassed) unproven.erase(graph.nodes()[0].op);
    if (result == NodeResult::kRefused) refused.insert(name);
  }
  EXPECT_EQ(unproven, std::set<std::string>{"ImageScaler"});  // which ONNX has withdrawn
  // docs/training.md lists these.
  for (const std::string& name : refused) {
    const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
    EXPECT_TRUE(has("training") || has("tf_crop_and_resize") || has("empty_set") ||
                (has("convtranspose") && (has("shape") || has("same"))))
        << name;
  }
}

}  // namespace
}  // namespace nnfuzz
