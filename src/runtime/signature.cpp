// What a trial run adds to a signature; see signature.h.
#include <algorithm>

#include "base/error.h"
#include "runtime/trial.h"

namespace nnfuzz {

void complete_signature(Signature& signature, const Graph& graph, const Trial& trial,
                        std::string_view task) {
  if (trial.built_in) signature.input.fixed_batch = static_cast<int>(trial.batch);
  signature.batch_dependent = trial.batch_dependent;
  signature.forced_batch = signature.input.fixed_batch > 0             ? trial.batch
                           : trial.batch == 1 || trial.batch_dependent ? 1
                                                                       : 0;
  if (signature.head) return;
  ScoreOutput& output = signature.output;
  const Tensor& scores = trial.tensors.at(output.tensor);
  const size_t count = element_count(scores.dims);
  output.width = static_cast<int>(count / trial.batch);
  if (count == 0 || count % trial.batch != 0 ||
      (output.width > 1 && std::ranges::count(scores.dims, output.width) == 0)) {
    throw InputError(
        "{}: its output '{}' is {}, not one score a class; if it holds boxes or a mask, give "
        "--task detect or --task segment",
        graph.name(), output.tensor, dims_text(scores.dims));
  }
  output.type = scores.type;
  if (!output.logits.empty()) output.logit_type = trial.tensors.at(output.logits).type;
  const std::vector<float> values = scores.floats();
  if (task == "multilabel" || (task.empty() && output.independent && output.width > 1)) {
    const auto [least, most] = std::ranges::minmax(values);
    signature.head = {.task = TaskKind::kMultiLabel,
                      .layout = Head::kLabels,
                      .tensors = {output.tensor},
                      .classes = output.width,
                      .sigmoid = least < 0 || most > 1};
  }
  if (output.kind == ScoreKind::kLogits) output.kind = kind_by_values(values, output.width);
}

}  // namespace nnfuzz
