// Which layers make a second model differ from the main one.
//
// Noise that one layer adds flows into all later ones. So each layer of the second model is also
// run on the main model's own values, and what differs then is that layer's doing.
#pragma once

#include <string>
#include <vector>

#include "oracle/run_models.h"
#include "store/rebuild.h"

namespace nnfuzz {

Blame blame_layers(const Model& main, const Model& other, ImageSpan images);

// For each of a run's other models, on its findings.
std::vector<Blame> blame_others(const SeedIndex& seeds, const RunModels& models);

// Where the main model's values first stop being finite, on its findings; "" if they do not.
std::string main_overflow(const SeedIndex& seeds, const RunModels& models);

// ONNX Runtime's quantizer leaves nodes out only by name, and does not look inside functions. This
// is the model with the names that blame gives; empty if its own file has them.
std::optional<Graph> with_named_nodes(const Model& model);

}  // namespace nnfuzz
