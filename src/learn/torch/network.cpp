#include "learn/torch/network.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/error.h"
#include "learn/weights.h"

namespace nnfuzz {
namespace {

constexpr size_t kLargestSetting = 16;

Operator find_operator(const Node& node) {
  const auto found = all_operators().find(node.op);
  return node.domain.empty() && found != all_operators().end() ? found->second : nullptr;
}

[[noreturn]] void refuse(const Graph& graph, const std::set<std::string>& operators) {
  const bool quantized = std::ranges::any_of(operators, [](const std::string& op) {
    return op.find("Linear") != std::string::npos || op.ends_with("Integer");
  });
  throw InputError(
      "{}: cannot compute gradients through {}; {}", graph.name(), fmt::join(operators, ", "),
      quantized ? "give the float model that this one was quantized from"
                : "export the model without them (docs/training.md lists the supported operators)");
}

}  // namespace

const OperatorTable& all_operators() {
  static const OperatorTable kTable = [] {
    OperatorTable table = layer_operators();
    table.merge(math_operators());
    table.merge(pool_operators());
    table.merge(resize_operators());
    table.merge(shape_operators());
    return table;
  }();
  return kTable;
}

Network::Network(Graph graph, at::Device device, std::vector<std::string> outputs)
    : graph_(std::move(graph)) {
  if (outputs.empty()) {
    for (const Port& port : graph_.outputs()) outputs.push_back(port.name);
  }
  std::set<std::string> unsupported;
  for (const Node* node : needed_nodes(outputs)) {
    if (const Operator apply = find_operator(*node)) {
      for (size_t i = 0; i < (node->op == "Split" ? node->outputs.size() : 1); ++i)
        add_step(*node, apply, i);
    } else {
      unsupported.insert(node->domain.empty() ? node->op : node->domain + "." + node->op);
    }
  }
  if (!unsupported.empty()) refuse(graph_, unsupported);
  load_constants(device);
}

std::vector<const Node*> Network::needed_nodes(const std::vector<std::string>& outputs) const {
  std::set<std::string> needed(outputs.begin(), outputs.end());
  std::vector<const Node*> nodes;
  for (const Node& node : std::views::reverse(graph_.nodes())) {
    const auto is_needed = [&](const std::string& name) {
      return !name.empty() && needed.contains(name);
    };
    if (node.op == "Constant" || std::ranges::none_of(node.outputs, is_needed)) continue;
    needed.insert(node.inputs.begin(), node.inputs.end());
    if (node.op != "Split" &&
        std::any_of(node.outputs.begin() + 1, node.outputs.end(), is_needed) &&
        find_operator(node) != nullptr)
      refuse(graph_, {"the further outputs of " + node.op});
    nodes.push_back(&node);
  }
  std::ranges::reverse(nodes);
  return nodes;
}

int Network::slot(const std::string& tensor) {
  return slots_.try_emplace(tensor, static_cast<int>(slots_.size())).first->second;
}

void Network::add_step(const Node& node, Operator apply, size_t output) {
  static const std::set<std::string> kScratchMakers = {"Add", "BatchNormalization", "Conv", "Gemm"};
  const Node* maker = graph_.producer(node.inputs[0]);
  Step step{.node = &node,
            .apply = apply,
            .output = slot(node.outputs[output]),
            .place = output,
            .on_activation = graph_.is_activation(node.inputs[0]),
            .input_is_scratch = maker != nullptr && kScratchMakers.contains(maker->op)};
  for (const std::string& input : node.inputs) {
    step.inputs.push_back(input.empty() ? -1 : slot(input));
    const auto dims = graph_.constant_dims(input);
    const auto small =
        dims && element_count(*dims) <= kLargestSetting ? graph_.constant(input) : std::nullopt;
    step.on_host.push_back(small ? to_torch(*small) : at::Tensor());
  }
  steps_.push_back(std::move(step));
}

void Network::load_constants(at::Device device) {
  const WeightNames names = find_weights(graph_);
  constants_.resize(slots_.size());
  for (const auto& [name, index] : slots_) {
    const auto value = graph_.constant(name);
    if (!value) continue;
    at::Tensor tensor = to_torch(*value).to(device);
    // A kernel's layout decides its output's, and convolutions are fastest with channels last.
    if (tensor.dim() == 4) tensor = tensor.clone(at::MemoryFormat::ChannelsLast);
    constants_[index] = tensor;
    if (names.learned.contains(name)) weights_[name] = tensor;
    if (names.statistics.contains(name)) statistics_[name] = tensor;
  }
}

at::Tensor Network::run_step(const Step& step, const Call& call) const {
  std::string cause;
  try {
    return step.apply(call);
  } catch (const c10::OutOfMemoryError&) {
    throw IoError("{}: out of GPU memory; lower --batch-size", graph_.name());
  } catch (const c10::Error& error) {
    cause = error.what_without_backtrace();
  } catch (const std::invalid_argument& error) {
    cause = error.what();
  }
  throw InputError(
      "{}: cannot compute gradients through the {} that makes '{}': {}; export the model without "
      "it",
      graph_.name(), step.node->op, step.node->outputs[0], cause);
}

std::vector<at::Tensor> Network::run(const NamedTensors& feeds,
                                     const std::vector<std::string>& outputs,
                                     const Mode& mode) const {
  std::vector<at::Tensor> values = constants_;
  for (const auto& [name, tensor] : feeds) values[slots_.at(name)] = tensor;

  // Counting each tensor's readers finds the steps to run, and when a tensor can be let go.
  std::vector<int> readers(values.size());
  for (const std::string& name : outputs) ++readers[slots_.at(name)];
  std::vector<const Step*> plan;
  for (const Step& step : std::views::reverse(steps_)) {
    if (readers[step.output] == 0 || values[step.output].defined()) continue;
    plan.push_back(&step);
    for (const int input : step.inputs) {
      if (input >= 0) ++readers[input];
    }
  }
  const std::vector<int> all_readers = readers;

  for (const Step* step : std::views::reverse(plan)) {
    const bool sole = all_readers[step->inputs[0]] == 1 && !feeds.contains(step->node->inputs[0]);
    Call call{*step->node,
              graph_.opset(),
              mode,
              {},
              step->on_host,
              step->on_activation,
              sole && step->input_is_scratch,
              step->place};
    for (const int input : step->inputs) {
      call.inputs.push_back(input < 0 ? at::Tensor() : values[input]);
      if (input >= 0 && --readers[input] == 0) values[input].reset();
    }
    values[step->output] = run_step(*step, call);
  }

  std::vector<at::Tensor> results;
  for (const std::string& name : outputs) {
    const at::Tensor& value = values[slots_.at(name)];
    results.push_back(value.is_floating_point() ? value.to(at::kFloat) : value);
  }
  return results;
}

Graph Network::trained() const {
  GraphEdit edit;
  for (const NamedTensors* tensors : {&weights_, &statistics_}) {
    for (const auto& [name, tensor] : *tensors) {
      edit.constants[name] = from_torch(tensor, graph_.constant(name)->type);
      if (graph_.producer(name) != nullptr) edit.remove_nodes.push_back(name);
    }
  }
  return graph_.edited(edit);
}

}  // namespace nnfuzz
