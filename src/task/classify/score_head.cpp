#include "task/classify/score_head.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "runtime/feeder.h"
#include "runtime/ort/session.h"
#include "task/features.h"

namespace nnfuzz {
namespace {

float safe_log(float probability) {
  return std::log(std::max(probability, std::numeric_limits<float>::denorm_min()));
}

int32_t first_highest(std::span<const float> scores, ScoreKind kind) {
  size_t best = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    // The logarithm of a probability that rounded to zero is no fault.
    const bool vanished = kind == ScoreKind::kLogProbabilities && scores[i] < 0;
    if (!std::isfinite(scores[i]) && !vanished) return kNotFinite;
    if (scores[i] > scores[best]) best = i;
  }
  return static_cast<int32_t>(best);
}

float to_logit(float score, ScoreKind kind) {
  if (kind == ScoreKind::kProbabilities) return safe_log(score);
  return std::isinf(score) && score < 0 ? safe_log(0) : score;
}

// A single score is that of class 1, against class 0.
float to_log_odds(float score, ScoreKind kind) {
  if (kind == ScoreKind::kLogits || !std::isfinite(score)) return score;
  const float probability = kind == ScoreKind::kProbabilities ? score : std::exp(score);
  return safe_log(probability) - safe_log(1 - probability);
}

enum class LabelCheck {
  kFine,    // or there is no label output
  kLowest,  // it never names the class with the highest score
  kOther,   // it mostly names another class than the scores do
};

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

// Compares the label that some graphs give beside their scores, as skl2onnx's do, on made-up
// images.
LabelCheck check_label_output(const Graph& graph, const Signature& signature,
                              const Preprocess& preprocess, size_t classes,
                              const std::string& onnxruntime) try {
  constexpr int kImages = 8;
  const Port scores_port{signature.outputs[0].name};
  const std::optional<Graph> probe =
      classes > 1 ? with_label_index(graph, scores_port, classes) : std::nullopt;
  if (!probe) return LabelCheck::kFine;
  const Session session(*probe, SessionSettings::plain(onnxruntime));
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

}  // namespace

ScoreHead::ScoreHead(ScoreOutput found) : output(std::move(found)) {
  tensors = {output.tensor};
  logits = output.logits;
  dequantized = true;
}

void ScoreHead::complete(const Trial& trial, const Graph* graph, const Signature& signature,
                         const Preprocess& preprocess) {
  output.measure(trial, *this);
  gives = score_kind;
  width = classes = std::max<int>(fixed_size, 2);
  fields = {{FieldRole::kClasses, {0, 0, classes, classes}}};  // of the logits that it fills
  keeps_rows = true;
  if (may_be_features && named_classes != classes) {
    const std::string sign =
        sign_of_features(output, trial.tensors.at(output.tensor).floats(), fixed_size, graph);
    if (!sign.empty()) refuse_features(output.model, output.tensor, sign);
  }
  may_be_features = may_be_features && named_classes != classes &&
                    output.kind == ScoreKind::kLogits &&
                    suggest_features(trial.tensors.at(output.tensor).floats(), fixed_size);
  if (may_be_features)
    remarks.emplace_back(
        "if these are features (an embedding) and not class scores, give --task embed");
  const LabelCheck check = graph != nullptr ? check_label_output(*graph, signature, preprocess,
                                                                 fixed_size, trial.onnxruntime)
                                            : LabelCheck::kFine;
  reversed = check == LabelCheck::kLowest && fixed_size == 2 && output.kind == ScoreKind::kLogits;
  if (reversed) {
    remarks.emplace_back("its two scores are the other way round, as its label output shows");
  } else if (check != LabelCheck::kFine) {
    cautions.push_back(
        fmt::format("its label output often names another class than the highest of '{}', which "
                    "nnfuzz goes by; export it with scores that decide the label",
                    output.tensor));
  }
}

void ScoreHead::read(std::span<const Values> values, PredictionBatch& batch, size_t index) const {
  const std::array swapped{values[0].back(), values[0].front()};
  const Values scores = reversed ? swapped : values[0];
  int32_t& predicted = batch.predicted[index] = first_highest(scores, output.kind);
  const bool tapped = values.size() > 1;
  const Values source = tapped ? values[1] : scores;
  const ScoreKind kind = tapped ? ScoreKind::kLogits : output.kind;
  float* row = &batch.all_scores[index * batch.width];
  if (scores.size() > 1) {
    std::ranges::transform(source.first(std::min(source.size(), width)), row,
                           [kind](float score) { return to_logit(score, kind); });
    return;
  }
  if (predicted == 0 && to_log_odds(scores[0], output.kind) > 0) predicted = 1;
  row[0] = 0;
  row[1] = to_log_odds(source[0], kind);
}

}  // namespace nnfuzz
