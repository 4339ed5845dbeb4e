#include "task/features.h"

#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "graph/operators.h"

namespace nnfuzz {
namespace {

bool have_unit_length(const std::vector<float>& values, size_t width) {
  for (size_t first = 0; first < values.size(); first += width) {
    const auto row = std::span(values).subspan(first, width);
    const double squares = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
    if (!(std::fabs(squares - 1) < 0.002)) return false;
  }
  return true;
}

bool ends_in(const Graph& graph, const std::string& tensor,
             std::initializer_list<std::string_view> operators) {
  const Node* node = graph.producer(tensor);
  while (node != nullptr && (is_conversion(*node) ||
                             is_op(*node, {"Gather", "Slice", "Reshape", "Flatten", "Squeeze"})))
    node = graph.producer(input_of(*node, 0));
  return node != nullptr && is_op(*node, operators);
}

}  // namespace

bool is_named_as_features(const std::string& output) {
  const auto has = [name = lower_case(output)](const char* word) {
    return name.find(word) != std::string::npos;
  };
  return std::ranges::any_of(
             std::array{"embed", "feature", "pooler", "hidden_state", "descriptor", "latent"},
             has) &&
         std::ranges::none_of(std::array{"logit", "score", "class", "prob", "/"}, has);
}

bool is_called_depth(const std::string& output, const HeadClues& clues) {
  return clues.stated_task.ends_with("depth") ||
         (is_named(output, {"depth", "disp"}) &&
          !is_named(output, {"depthwise", "depthtospace", "depth_to_space", "display"}));
}

std::string sign_of_features(const ScoreOutput& output, const std::vector<float>& values,
                             size_t width, const Graph* graph) {
  constexpr size_t kShortest = 8;
  if (output.kind != ScoreKind::kLogits || width < kShortest) return {};
  if (have_unit_length(values, width)) return "its length is always 1";
  // A transformer's features are one token of its last normalisation.
  if (graph != nullptr && ends_in(*graph, output.tensor, {"LayerNormalization", "LpNormalization"}))
    return "it comes straight from a normalisation";
  // Some classifiers end in pooling too, but hardly with such a number of classes.
  if (graph != nullptr && width >= 256 && width % 32 == 0 &&
      ends_in(*graph, output.tensor, {"GlobalAveragePool", "ReduceMean"}))
    return "it comes straight from pooling";
  return is_named_as_features(output.tensor) ? "its name says so" : "";
}

bool suggest_features(const std::vector<float>& values, size_t width) {
  // Some ImageNet classifiers end in a ReLU too.
  const bool rectified =
      width >= 16 && width != 1000 && width != 1001 && std::ranges::min(values) >= 0;
  return rectified || (width >= 64 && width % 32 == 0);
}

void refuse_features(const std::string& model, const std::string& output, std::string_view sign) {
  throw OtherTask(
      "embed",
      fmt::format(
          "{}: its output '{}' looks like a feature vector (an embedding) and not class scores, "
          "since "
          "{}; give a model that ends in its classes, or --task classify if these are class scores",
          model, output, sign));
}

}  // namespace nnfuzz
