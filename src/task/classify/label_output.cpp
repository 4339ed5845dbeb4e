#include "task/classify/label_output.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "runtime/description.h"
#include "runtime/feeder.h"
#include "runtime/ort/session.h"
#include "runtime/trial.h"

namespace nnfuzz {
namespace {

// A graph whose outputs are the scores, and the place among them of the label.
std::optional<Graph> with_label_index(const Graph& graph, const Port& scores, size_t classes) {
  for (Node node : graph.nodes()) {
    if (node.domain != "ai.onnx.ml" || !node.op.ends_with("Classifier")) continue;
    Dims places(classes);
    std::iota(places.begin(), places.end(), 0);
    node.attributes.erase("classlabels_strings");
    node.attributes[node.op.starts_with("Tree") ? "classlabels_int64s" : "classlabels_ints"] =
        places;
    const std::string label = std::exchange(node.outputs[0], "nnfuzz/label");
    return graph.edited({.add_nodes = {node},
                         .remove_nodes = {label},
                         .outputs = std::vector<Port>{scores, {node.outputs[0]}},
                         .prune = true});
  }
  for (const Port& port : graph.outputs()) {
    const bool single =
        std::ranges::none_of(port.dims | std::views::drop(1), [](int64_t dim) { return dim != 1; });
    if (port.type == ElementType::kInt64 && single && graph.is_activation(port.name) &&
        labels_in_graph(graph).empty())
      return graph.edited({.outputs = std::vector<Port>{scores, port}, .prune = true});
  }
  return std::nullopt;
}

}  // namespace

LabelCheck check_label_output(const Graph& graph, const Signature& signature,
                              const Preprocess& preprocess, size_t classes) try {
  constexpr int kImages = 8;
  const Port scores_port{signature.outputs[0].name};
  const std::optional<Graph> probe =
      classes > 1 ? with_label_index(graph, scores_port, classes) : std::nullopt;
  if (!probe) return LabelCheck::kFine;
  const Session session(*probe, {.optimization = Optimization::kNone});
  Feeder feeder(signature.input, preprocess);
  int highest = 0;
  int lowest = 0;
  for (int i = 1; i <= kImages; ++i) {
    const Images images = trial_images(signature.input.shape, 255 * i / kImages);
    const std::vector<Tensor> out = session.run(
        {feeder.tensor(images.span().slice(1, 1), std::max<size_t>(signature.forced_batch, 1))},
        {scores_port.name, probe->outputs()[1].name});
    const std::vector<float> all = out[0].floats();
    const std::span scores(all.data(), classes);
    const size_t label = out[1].ints().at(0);
    if (label >= classes) return LabelCheck::kFine;
    highest += scores[label] == std::ranges::max(scores) ? 1 : 0;
    lowest += scores[label] < std::ranges::max(scores) ? 1 : 0;
  }
  if (lowest == kImages) return LabelCheck::kLowest;
  return lowest > highest ? LabelCheck::kOther : LabelCheck::kFine;
} catch (const InputError&) {
  return LabelCheck::kFine;  // the scores ran, so what failed is no output that nnfuzz needs
}

}  // namespace nnfuzz
