// Runs any ONNX graph on LibTorch, with gradients, and writes trained weights back into it.
#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/graph.h"
#include "learn/torch/operators.h"

namespace nnfuzz {

using NamedTensors = std::map<std::string, at::Tensor>;

const OperatorTable& all_operators();

class Network {
 public:
  // Loads what the `outputs` depend on; with none given, the graph's own. Weights start frozen.
  // Throws an InputError that lists every unsupported operator among that.
  Network(Graph graph, at::Device device, std::vector<std::string> outputs = {});

  // Runs only the nodes between `feeds` and `outputs`. Either may name any tensor, so a part of the
  // graph can be run, or a weight replaced. Floating outputs are float32.
  std::vector<at::Tensor> run(const NamedTensors& feeds, const std::vector<std::string>& outputs,
                              const Mode& mode = {}) const;

  // The live tensors; see WeightNames.
  const NamedTensors& weights() const { return weights_; }
  const NamedTensors& statistics() const { return statistics_; }

  // The graph with the present weights and statistics, each in its original type.
  Graph trained() const;

 private:
  struct Step {
    const Node* node;
    Operator apply;
    std::vector<int> inputs;  // slots; -1 where omitted
    int output;
    size_t place;  // of that among the node's outputs
    std::vector<at::Tensor> on_host;
    bool on_activation;
    bool input_is_scratch;  // the first input's maker needs no copy of it for its gradient
  };

  int slot(const std::string& tensor);
  std::vector<const Node*> needed_nodes(const std::vector<std::string>& outputs) const;
  void add_step(const Node& node, Operator apply, size_t output);
  void load_constants(at::Device device);
  at::Tensor run_step(const Step& step, const Call& call) const;

  Graph graph_;
  std::unordered_map<std::string, int> slots_;
  std::vector<at::Tensor> constants_;  // by slot; undefined for other tensors
  std::vector<Step> steps_;
  NamedTensors weights_;
  NamedTensors statistics_;
};

}  // namespace nnfuzz
