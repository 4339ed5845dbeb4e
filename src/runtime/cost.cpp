#include "runtime/cost.h"

#include "graph/operators.h"

namespace nnfuzz {
namespace {

// Each weight is used once for every position of its layer's output.
double multiply_adds(const Graph& graph, const Node& node, const Dims& output) {
  const auto weights = graph.constant_dims(stored_constant(graph, weights_of(graph, node)));
  if (!weights || output.empty()) return 0;
  const int64_t features = is_convolution(node) && output.size() > 1 ? output[1] : output.back();
  return static_cast<double>(element_count(*weights)) * static_cast<double>(element_count(output)) /
         static_cast<double>(std::max<int64_t>(features, 1));
}

}  // namespace

std::vector<std::string> tensors_for_cost(const Graph& graph) {
  std::vector<std::string> tensors;
  for (const Node& node : graph.nodes()) {
    if (!weights_of(graph, node).empty()) tensors.push_back(node.outputs[0]);
  }
  return tensors;
}

Cost measure_cost(const Graph& graph, const Trial& trial) {
  Cost cost{.low_precision = std::ranges::any_of(graph.nodes(), [](const Node& node) {
              return node.op.find("uantize") != std::string::npos;
            })};
  for (const std::string& tensor : tensors_for_cost(graph)) {
    const Tensor& result = trial.tensors.at(tensor);
    cost.multiply_adds += multiply_adds(graph, *graph.producer(tensor), result.dims) /
                          static_cast<double>(trial.batch);
    cost.low_precision = cost.low_precision || element_size(result.type) < 4;
  }
  return cost;
}

}  // namespace nnfuzz
