// Opens a model's file for the runtime that its spec names.
#pragma once

#include "runtime/runtime.h"

namespace nnfuzz {

struct ModelFile {
  // Where the file is no ONNX, an outline: its ports, joined by one node.
  Graph graph;
  // The graph whose outputs are those that the runtime gives.
  Graph ends;
  // Null where ONNX Runtime is to run the graph itself, with any taps.
  std::shared_ptr<const Runtime> runtime;
  InputScale input_scale;
  std::map<std::string, bool> other_outputs;  // see Outline
};

// Whether a model of this spec has neurons and layers that nnfuzz can read.
bool has_readable_graph(const ModelSpec& spec);
// Of the file and any weights beside it. It starts no runtime.
uint64_t hash_model(const ModelSpec& spec);
// Throws InputError.
ModelFile open_model_file(const ModelSpec& spec);

}  // namespace nnfuzz
