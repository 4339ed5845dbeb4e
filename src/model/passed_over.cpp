#include "model/passed_over.h"

#include "base/console.h"
#include "base/text.h"
#include "graph/operators.h"

namespace nnfuzz {
namespace {

bool restates(const Node& node) {
  return is_conversion(node) ||
         is_op(node, {"Softmax", "LogSoftmax", "Sigmoid", "QLinearSoftmax", "QLinearSigmoid", "Log",
                      "ArgMax", "TopK", "ReduceMax", "Normalizer", "ZipMap",
                      "ArrayFeatureExtractor", "Reshape", "Flatten", "Squeeze", "Unsqueeze"});
}

// The tensor that this one restates. A classifier node's label and scores have one source.
std::string source_of(const Graph& graph, std::string tensor) {
  for (const Node* node = graph.producer(tensor); node != nullptr; node = graph.producer(tensor)) {
    if (node->op.ends_with("Classifier")) return node->outputs[0];
    if (!restates(*node)) break;
    tensor = input_of(*node, node->op == "ArrayFeatureExtractor" ? 1 : 0);
  }
  return tensor;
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
    const bool read = std::ranges::any_of(head.tensors, [&](const std::string& tensor) {
      return source_of(ends, tensor) == source_of(ends, port.name);
    });
    const bool counts_boxes = !head.decode.empty() && lower_case(port.name).starts_with("num_det");
    if (!read && !counts_boxes) all.push_back({port.name, {}, element_size(port.type) > 0});
  }
  return all;
}

std::vector<std::optional<size_t>> counterparts(const std::vector<PassedOver>& ours,
                                                const std::vector<PassedOver>& theirs) {
  std::vector<std::optional<size_t>> places(ours.size());
  std::vector<bool> taken(theirs.size());
  for (const bool by_name : {true, false}) {
    for (size_t i = 0; i < ours.size(); ++i) {
      for (size_t j = 0; j < theirs.size() && !places[i]; ++j) {
        if (taken[j] || (by_name && ours[i].output != theirs[j].output) ||
            ours[i].columns.has_value() != theirs[j].columns.has_value())
          continue;
        places[i] = j;
        taken[j] = true;
      }
    }
  }
  return places;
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
