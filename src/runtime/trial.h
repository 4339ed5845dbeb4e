// One run of a model on made-up images, to see what its graph does not declare.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/runtime.h"
#include "runtime/signature.h"

namespace nnfuzz {

struct Trial {
  size_t batch = 1;  // two if the graph takes any batch size
  std::map<std::string, Tensor> tensors;
  bool batch_dependent = false;
  bool built_in = false;  // the graph declares any batch size, and runs only at this one
};

// Two images of noise: a dim one that is always the same, and one up to `brightest`.
Images trial_images(Shape shape, int brightest);

// Reads `scores` and the other tensors named.
Trial run_trial(const Graph& graph, const ImageInput& input, const Preprocess& preprocess,
                const std::string& scores, std::vector<std::string> tensors);

// The same on a runtime that has the model already. The scores are the first of the tensors.
Trial run_trial(const Runtime& runtime, const Graph& graph, const ImageInput& input,
                const Preprocess& preprocess, const std::vector<std::string>& tensors);

// For scores that do not come straight from a softmax: what their values show them to be.
ScoreKind kind_by_values(const std::vector<float>& scores, size_t classes);

}  // namespace nnfuzz
