// Which layers make a second model differ from the main one.
//
// Noise that one layer adds flows into all later ones. So each layer of the second model is also
// run on the main model's own values, and what differs then is that layer's doing.
#pragma once

#include <string>
#include <vector>

#include "campaign/panel.h"
#include "store/run_store.h"

namespace nnfuzz {

// The ratio for tensors that are equal.
constexpr double kNoNoiseDb = 200;

struct LayerNoise {
  std::string tensor;
  std::vector<std::string> nodes;  // in the main model: those to keep in float
  double own_db = 0;               // signal to noise, given the main model's values as input
  double cumulative_db = 0;        // with the second model running as it is
};

struct Blame {
  std::vector<LayerNoise> layers;  // worst first
  std::string note;                // what could not be matched or measured; "" if all was
};

Blame blame_layers(const Model& main, const Model& other, ImageSpan images);

// Blames each of the run's other models on its findings, and stores the result as JSON.
void store_blame(RunStore& store, const Panel& panel);

}  // namespace nnfuzz
