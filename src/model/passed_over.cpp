#include "model/passed_over.h"

#include <fmt/ranges.h>

#include "base/console.h"
#include "graph/operators.h"

namespace nnfuzz {
namespace {

bool only_moves(const Node& node) {
  return is_conversion(node) ||
         is_op(node, {"ZipMap", "Reshape", "Flatten", "Squeeze", "Unsqueeze"});
}

bool restates(const Node& node) {
  return (node.outputs.size() == 1 || node.op == "TopK") &&
         is_op(node, {"Softmax", "LogSoftmax", "Sigmoid", "QLinearSoftmax", "QLinearSigmoid", "Log",
                      "ArgMax", "TopK", "ReduceMax", "Normalizer", "ArrayFeatureExtractor"});
}

struct Derivation {
  std::string source;
  std::string steps;  // with all that decides what they do
};

// A classifier node's label and scores have one source.
Derivation derivation_of(const Graph& graph, const std::string& tensor) {
  Derivation made{tensor};
  while (const Node* node = graph.producer(made.source)) {
    const auto place = std::ranges::find(node->outputs, made.source) - node->outputs.begin();
    if (node->op.ends_with("Classifier"))
      return {node->outputs[0], made.steps + std::to_string(place)};
    if (!only_moves(*node) && !restates(*node)) break;
    const bool looks_up = node->op == "ArrayFeatureExtractor";
    if (restates(*node)) {
      const auto axis = node->attribute("axis", int64_t{node->op == "ArgMax" ? 0 : 1});
      made.steps += fmt::format(
          "{} {} {} {} {};", node->op, place, std::abs(axis),
          node->attribute("largest", int64_t{1}),
          looks_up ? graph.constant_texts(input_of(*node, 0)) : std::vector<std::string>());
    }
    made.source = input_of(*node, looks_up ? 1 : 0);
  }
  return made;
}

}  // namespace

std::string PassedOver::text() const {
  if (!columns) return fmt::format("the output '{}'", output);
  return fmt::format("the last {} for each box in the output '{}'",
                     counted(columns->all - columns->first, "value"), output);
}

std::vector<PassedOver> find_passed_over(const Graph& ends, const Head& head) {
  std::vector<PassedOver> all;
  if (head.unread) all.push_back({head.tensors[0], head.unread});
  for (const Port& port : ends.outputs()) {
    if (std::ranges::count(head.tensors, port.name) > 0) continue;
    const Derivation made = derivation_of(ends, port.name);
    const bool restated = std::ranges::any_of(head.tensors, [&](const std::string& tensor) {
      return derivation_of(ends, tensor).source == made.source;
    });
    // The head may read the tensor just before a map of classes to scores.
    const bool same = restated && made.steps == derivation_of(ends, head.tensors[0]).steps;
    if (!same)
      all.push_back({port.name,
                     {},
                     element_size(port.type) > 0,
                     restated ? std::optional(made.steps) : std::nullopt});
  }
  return all;
}

std::vector<OutputPair> pair_outputs(const std::vector<PassedOver>& ours,
                                     const std::vector<PassedOver>& theirs) {
  std::vector<OutputPair> pairs(ours.size());
  for (size_t i = 0; i < ours.size(); ++i) pairs[i].ours = i;
  std::vector<bool> taken(theirs.size());
  const auto pair_where = [&](const auto& belong_together) {
    for (OutputPair& pair : pairs) {
      for (size_t j = 0; j < theirs.size() && !pair.theirs; ++j) {
        const PassedOver& own = ours[*pair.ours];
        if (taken[j] || own.columns.has_value() != theirs[j].columns.has_value() ||
            !belong_together(own, theirs[j]))
          continue;
        pair.theirs = j;
        taken[j] = true;
      }
    }
  };
  pair_where([](const auto& a, const auto& b) { return a.restates && a.restates == b.restates; });
  std::erase_if(pairs, [](const OutputPair& pair) { return pair.theirs.has_value(); });
  pair_where([](const auto& a, const auto& b) { return a.output == b.output; });
  pair_where([](const auto& a, const auto& b) { return !a.restates && !b.restates; });
  for (size_t j = 0; j < theirs.size(); ++j) {
    if (!taken[j]) pairs.push_back({{}, j});
  }
  return pairs;
}

void take_columns(Values table, const Columns& columns, std::vector<float>& values) {
  const size_t rows = table.size() / columns.all;
  values.clear();
  for (int column = columns.first; column < columns.all; ++column) {
    for (size_t row = 0; row < rows; ++row)
      values.push_back(table[columns.planar ? column * rows + row : row * columns.all + column]);
  }
}

bool values_differ(Values values, Values reference) {
  constexpr float kRounding = 0.01F;
  if (values.size() != reference.size()) return true;
  double squares = 0;
  for (const float value : reference) squares += std::isfinite(value) ? value * value : 0;
  // Scores may lie beside places in pixels, which must not set the scale for them.
  const auto scale = static_cast<float>(
      std::min(std::sqrt(squares / static_cast<double>(std::max<size_t>(values.size(), 1))), 1.0));
  return !std::ranges::equal(values, reference, [&](float a, float b) {
    return a == b || (std::isfinite(b) && std::fabs(a - b) <= kRounding * (std::fabs(b) + scale)) ||
           (std::isnan(a) && std::isnan(b));
  });
}

}  // namespace nnfuzz
