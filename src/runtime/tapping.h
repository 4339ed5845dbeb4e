// Reads more from a model than its output: the logits, and its layers' neurons.
#pragma once

#include <string>
#include <vector>

#include "graph/layers.h"
#include "runtime/trial.h"

namespace nnfuzz {

// What to read. The default leaves the model unmodified.
struct Taps {
  bool logits = false;  // read them from before a final softmax, so none saturates
  bool neurons = false;
  std::vector<std::string> layers;   // empty for the default layers
  std::vector<std::string> outputs;  // more of the graph's own
  bool absolute = false;             // a neuron is the mean of absolute values, as in FuzzGAN
};

struct Layer {
  LayerSite site;
  int neurons = 0;
  int axis = 1;  // of the tensor's features; a neuron is the mean over the other axes but the batch
  Dims dims;     // the tensor's, in a trial run
  ElementType type = ElementType::kFloat32;
  // Attention blocks may put tokens first or fold them into the batch. One image at a time, the
  // mean over all other axes is still right.
  bool batch_first = true;
};

// None unless `taps` asks for neurons.
std::vector<LayerSite> sites_to_tap(const Graph& graph, const Signature& signature,
                                    const Taps& taps);
// From a trial that read the sites. Throws InputError for a named one that has no neurons.
std::vector<Layer> measure_layers(const Graph& graph, std::vector<LayerSite> sites,
                                  const Taps& taps, const Trial& trial);

// The outputs to ask a session for: the signature's, then any logits, any neurons, and last
// those of Taps::outputs.
struct Reads {
  std::vector<std::string> tensors;
  int logits = -1;  // its place among them, if it is read
  int neurons = -1;
};

struct TappedGraph {
  Graph graph;
  Reads reads;
};

TappedGraph add_taps(const Graph& graph, const Signature& signature,
                     const std::vector<Layer>& layers, const Taps& taps, Device device);

}  // namespace nnfuzz
