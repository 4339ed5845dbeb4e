// Which layers make a second model differ from the main one, as a run stores it.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"

namespace nnfuzz {

// The ratio for tensors that are equal.
constexpr double kNoNoiseDb = 200;

struct LayerNoise {
  std::string tensor;
  std::vector<std::string> nodes;  // in the main model: those to keep in float
  double own_db = 0;               // signal to noise, given the main model's values as input
  double cumulative_db = 0;        // with the second model running as it is
  // Its share of what all layers do to the task's scores, when each alone is the second model's.
  // Zero in a run of an earlier release.
  double harm = 0;
  size_t place = 0;  // among the layers, in the order in which they run; it is not stored
};

struct Blame {
  std::vector<LayerNoise> layers;  // worst first
  std::string note;                // what could not be matched or measured; "" if all was
  std::string overflow;  // where the other model's values first stop being finite, if they do
  bool renamed = false;  // the nodes are those of the run's named copy of the main model
};

void to_json(Json& json, const Blame& blame);
void from_json(const Json& json, Blame& blame);

}  // namespace nnfuzz
