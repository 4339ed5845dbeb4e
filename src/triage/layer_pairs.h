// The tensors at which two models' graphs can be compared. Private to this folder.
#pragma once

#include "model/model.h"

namespace nnfuzz {

struct LayerPair {
  LayerSite main;
  std::string other;
  ElementType main_type = ElementType::kFloat32;
  ElementType other_type = ElementType::kFloat32;
};

struct LayerPairs {
  // In the order in which they run. The last may be the nodes between the layers and an output.
  std::vector<LayerPair> all;
  size_t layers = 0;     // of the main model
  size_t unmatched = 0;  // of those
  size_t batch = 1;      // that both models take
};

// By name where the second model kept the names, and otherwise by order and shape.
LayerPairs pair_layers(const Model& main, const Model& other);

}  // namespace nnfuzz
