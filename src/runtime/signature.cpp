// What a trial run and the metadata add to a signature; see signature.h.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/json.h"
#include "runtime/trial.h"

namespace nnfuzz {
namespace {

std::vector<std::string> stored_class_names(const Graph& graph) {
  const Json names = Json::parse(graph.metadata(kClassesKey), nullptr, false);
  if (!names.is_array() || !std::ranges::all_of(names, &Json::is_string)) return {};
  return names.get<std::vector<std::string>>();
}

}  // namespace

void complete_signature(Signature& signature, const Graph& graph, const Trial& trial) {
  signature.batch_dependent = trial.batch_dependent;
  signature.forced_batch = signature.input.fixed_batch > 0             ? trial.batch
                           : trial.batch == 1 || trial.batch_dependent ? 1
                                                                       : 0;
  ScoreOutput& output = signature.output;
  const Tensor& scores = trial.tensors.at(output.tensor);
  const size_t count = element_count(scores.dims);
  output.width = static_cast<int>(count / trial.batch);
  if (count == 0 || count % trial.batch != 0 ||
      (output.width > 1 && std::ranges::count(scores.dims, output.width) == 0)) {
    throw InputError("{}: its output '{}' is {}, not one score a class; nnfuzz tests classifiers",
                     graph.name(), output.tensor, dims_text(scores.dims));
  }
  output.type = scores.type;
  if (!output.logits.empty()) output.logit_type = trial.tensors.at(output.logits).type;
  if (output.kind == ScoreKind::kLogits)
    output.kind = kind_by_values(scores.floats(), output.width);
  if (output.class_names.empty()) output.class_names = stored_class_names(graph);
  if (std::ssize(output.class_names) != output.classes()) output.class_names.clear();
}

}  // namespace nnfuzz
