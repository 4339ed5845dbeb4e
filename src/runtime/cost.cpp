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
  Cost cost{.low_precision = is_quantized(graph)};
  for (const std::string& tensor : tensors_for_cost(graph)) {
    const Tensor& result = trial.tensors.at(tensor);
    cost.multiply_adds += multiply_adds(graph, *graph.producer(tensor), result.dims) /
                          static_cast<double>(trial.batch);
    cost.low_precision = cost.low_precision || element_size(result.type) < 4;
  }
  return cost;
}

Cost guess_cost(const Graph& graph, Shape shape) {
  constexpr double kLeNet = 1e6;
  constexpr double kResNet20 = 4e7;
  constexpr double kResNet18 = 1.8e9;
  return {shape.size() <= 32 * 32       ? kLeNet
          : shape.size() <= 96 * 96 * 3 ? kResNet20
                                        : kResNet18,
          is_quantized(graph)};
}

}  // namespace nnfuzz
