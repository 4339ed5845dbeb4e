#include "task/score_output.h"

#include <ranges>
#include <set>

#include "base/error.h"
#include "graph/operators.h"
#include "task/readings.h"

namespace nnfuzz {
namespace {

bool keeps_values(const Node& node) {
  return is_conversion(node) || is_op(node, {"Reshape", "Flatten", "Squeeze", "Unsqueeze"});
}

ScoreOutput describe(const Graph& graph, const std::string& name) {
  ScoreOutput output{graph.name(), name};
  const Node* node = graph.producer(name);
  if (node != nullptr && node->op == "ZipMap") {
    output.tensor = input_of(*node, 0);
    node = graph.producer(output.tensor);
  }
  bool logged = false;
  bool whole = true;  // whether the scores are all that the softmax gave
  for (; node != nullptr; node = graph.producer(input_of(*node, 0))) {
    if (is_op(*node, {"Softmax", "LogSoftmax", "Sigmoid", "QLinearSoftmax", "QLinearSigmoid"})) {
      logged = logged || node->op == "LogSoftmax";
      output.independent = node->op.ends_with("Sigmoid");
      output.kind = logged ? ScoreKind::kLogProbabilities : ScoreKind::kProbabilities;
      if (whole) output.logits = input_of(*node, 0);
      break;
    }
    if (node->op == "Log") {
      logged = true;
    } else if (is_op(*node, {"Slice", "Gather"})) {
      whole = false;
    } else if (!keeps_values(*node)) {
      break;
    }
  }
  return output;
}

bool could_be_scores(const Graph& graph, const Port& port) {
  const Node* producer = graph.producer(port.name);
  if (producer == nullptr || producer->op == "TopK") return false;
  if (producer->op == "ZipMap") return true;
  const auto wide =
      std::ranges::count_if(port.dims | std::views::drop(1), [](int64_t dim) { return dim > 1; });
  return (is_floating(port.type) || quantization_of(graph, port.name)) && wide <= 1;
}

// Whether `later` is computed from `earlier`, as probabilities are from logits.
bool feeds(const Graph& graph, const std::string& earlier, const std::string& later) {
  std::string tensor = earlier;
  for (const Node* copy = graph.producer(tensor); copy != nullptr && copy->op == "Identity";
       copy = graph.producer(tensor)) {
    tensor = input_of(*copy, 0);
  }
  std::set<std::string> reached{tensor};
  for (const Node& node : graph.nodes()) {
    if (std::ranges::any_of(node.inputs, [&](auto& input) { return reached.contains(input); })) {
      reached.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  return reached.contains(later);
}

// Whether the output is a weighted layer's own, or its softmax, and not a derived figure.
bool ends_in_a_layer(const Graph& graph, const ScoreOutput& output) {
  const Node* node = graph.producer(output.tensor);
  while (node != nullptr && (keeps_values(*node) || is_pointwise(*node))) {
    const auto active = std::ranges::find_if(
        node->inputs, [&](const std::string& input) { return graph.is_activation(input); });
    node = active == node->inputs.end() ? nullptr : graph.producer(*active);
  }
  return node != nullptr && (!weights_of(graph, *node).empty() || is_pooling(graph, *node));
}

// For scores that do not come straight from a softmax: what their values show them to be.
ScoreKind kind_by_values(const std::vector<float>& scores, size_t classes) {
  bool probabilities = classes > 1;
  bool logarithms = classes > 1;
  for (size_t first = 0; first < scores.size(); first += classes) {
    double sum = 0;
    double exponentials = 0;
    bool rounded = true;  // to 8 bits, which loses the small probabilities
    for (const float score : std::span(scores).subspan(first, classes)) {
      probabilities = probabilities && score >= 0;
      sum += score;
      rounded = rounded && std::min(std::fabs(std::remainder(score * 255, 1)),
                                    std::fabs(std::remainder(score * 256, 1))) < 1e-3;
      exponentials += std::exp(score);
    }
    probabilities = probabilities && (rounded ? sum > 0.5 && sum < 1.1 : std::fabs(sum - 1) < 0.01);
    logarithms = logarithms && std::fabs(exponentials - 1) < 0.001;
  }
  if (probabilities) return ScoreKind::kProbabilities;
  return logarithms ? ScoreKind::kLogProbabilities : ScoreKind::kLogits;
}

}  // namespace

void ScoreOutput::measure(const Trial& trial, Head& head) {
  const Tensor& scores = trial.tensors.at(tensor);
  const size_t count = element_count(scores.dims);
  head.fixed_size = count / trial.batch;
  if (count == 0 || count % trial.batch != 0 ||
      (head.fixed_size > 1 && std::ranges::count(scores.dims, head.fixed_size) == 0)) {
    throw InputError(
        "{}: its output '{}' is {}, not one score a class; if it holds boxes or a mask, give "
        "--task detect or --task segment",
        model, tensor, dims_text(scores.dims));
  }
  if (kind == ScoreKind::kLogits) kind = kind_by_values(scores.floats(), head.fixed_size);
  head.score_kind =
      std::array{"logits", "probabilities", "log-probabilities"}[static_cast<int>(kind)];
}

ScoreOutput find_score_output(const Graph& graph, const ModelSpec& spec) {
  require_named_output(graph, spec);
  if (!spec.output.empty()) return describe(graph, spec.output);
  std::vector<ScoreOutput> candidates;
  for (const Port& port : graph.outputs()) {
    if (could_be_scores(graph, port)) candidates.push_back(describe(graph, port.name));
  }
  if (candidates.empty()) {
    throw InputError(
        "{}: no output holds one score a class ({}); export it with its logits. If it is a "
        "detector, nnfuzz does not know its head; {}",
        graph.name(), describe_ports(graph.outputs()), kOwnHead);
  }
  if (candidates.size() == 1) return candidates[0];
  std::erase_if(candidates, [&](const auto& output) { return !ends_in_a_layer(graph, output); });
  for (const ScoreOutput& last : candidates) {
    if (std::ranges::all_of(candidates, [&](const ScoreOutput& other) {
          return feeds(graph, other.tensor, last.tensor);
        })) {
      return last;
    }
  }
  throw InputError("{}: several outputs could be the scores; give --output one of {}", graph.name(),
                   describe_ports(graph.outputs()));
}

}  // namespace nnfuzz
