// Finds a network's layers from its graph alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace nnfuzz {

struct LayerSite {
  std::string name;                // the tensor's name as users know it
  std::string tensor;              // the tensor to read: in a quantized graph, after dequantizing
  std::vector<std::string> nodes;  // names of the operations that make up the layer
};

// Each weighted operation, read after the bias, normalisation, residual add and activation that
// directly follow it, and each pooling operation; in execution order.
std::vector<LayerSite> default_layers(const Graph& graph);

// Throws InputError for a name that is no activation of the graph.
std::vector<LayerSite> named_layers(const Graph& graph, const std::vector<std::string>& names);

// The same for one name, or empty.
std::optional<LayerSite> find_layer(const Graph& graph, const std::string& name);

// The axis that holds channels or features, given the tensor's rank.
int feature_axis(const Graph& graph, const std::string& tensor, int rank);

}  // namespace nnfuzz
