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
  bool fixed = false;       // the graph runs only at this batch size, whatever it declares
  std::string onnxruntime;  // where a graph was run
};

// Two images of noise: a dim one that is always the same, and one up to `brightest`.
Images trial_images(Shape shape, int brightest);

// The first of the tensors is an output.
Trial run_trial(const std::string& onnxruntime, const Graph& graph, const ImageInput& input,
                const Preprocess& preprocess, const std::vector<std::string>& tensors);

// The same on a runtime that has the model already.
Trial run_trial(const Runtime& runtime, const Graph& graph, const ImageInput& input,
                const Preprocess& preprocess, const std::vector<std::string>& tensors);

}  // namespace nnfuzz
