// Which layers make a second model differ from the main one.
//
// Noise that one layer adds flows into all later ones. So each layer of the second model is also
// run on the main model's own values, and what differs then is that layer's doing. Layers are
// ranked by what that error alone does to the task's scores; see harm.h.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/pool.h"
#include "oracle/run_models.h"
#include "store/rebuild.h"

namespace nnfuzz {

// Empty if the deadline passes before the first image.
std::optional<Blame> blame_layers(const Model& main, const Model& other, ImageSpan images,
                                  WorkerPool& pool, const Deadline& deadline = {});

// For each of a run's other models, on its findings. The deadline may leave out the last models,
// and the last one that it reaches may have had fewer images, as its note then says.
std::vector<Blame> blame_others(const SeedIndex& seeds, const RunModels& models, WorkerPool& pool,
                                const Deadline& deadline);

// Where the main model's values first stop being finite, on its findings; "" if they do not.
std::string main_overflow(const SeedIndex& seeds, const RunModels& models);

// ONNX Runtime's quantizer leaves nodes out only by name, and does not look inside functions. This
// is the model with the names that blame gives; empty if its own file has them.
std::optional<Graph> with_named_nodes(const Model& model);

}  // namespace nnfuzz
