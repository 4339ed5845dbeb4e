// One stretch of training, as the code outside torch/ sees it.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace nnfuzz {

using StageState = std::map<std::string, Tensor>;
using Figures = std::vector<std::pair<std::string, double>>;

class Stage {
 public:
  virtual ~Stage() = default;

  // One update. Its random choices depend on `number` alone; `progress` runs from 0 to 1.
  virtual void step(size_t number, double progress) = 0;
  // Work that follows the last step. It may be repeated.
  virtual void finish() {}
  // Running means over the last few dozen steps. Waits for the device.
  virtual Figures figures() const = 0;
  // The network being trained, as it stands.
  virtual Graph result() = 0;

  // Everything that a step changes.
  virtual StageState save() const = 0;
  // Takes the tensors whose names it knows. False if one has the wrong size.
  virtual bool restore(const StageState& state) = 0;
};

}  // namespace nnfuzz
