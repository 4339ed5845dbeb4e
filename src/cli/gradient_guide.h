// How a run gets its gradients. They need LibTorch, so nnfuzz hands such a run to nnfuzz-learn,
// which has the same `fuzz` and `resume`.
#pragma once

#include <memory>

#include "flags/command.h"
#include "oracle/run_models.h"
#include "search/gradients.h"

namespace nnfuzz {

// For an ONNX model that taps its logits. The run's own spec gives the device and the order of the
// classes. Throws InputError.
using Differentiator = std::unique_ptr<Gradients> (*)(Model model, const ModelSpec& of_run);

// nnfuzz-learn calls this as it starts.
void set_differentiator(Differentiator differentiator);

// Returns only in nnfuzz-learn: it becomes that, with the same command line, or throws InputError.
void require_learner(const Context& context);

// Null unless the run takes gradient steps. Throws an InputError that says why it cannot.
std::unique_ptr<Gradients> open_gradients(const RunSettings& settings, const Model& model);

}  // namespace nnfuzz
