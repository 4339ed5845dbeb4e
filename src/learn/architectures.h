// The built-in classifiers. Each takes `image` (NCHW, any batch size) and gives `logits`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "image/image.h"

namespace nnfuzz {

struct ClassifierPlan {
  std::string architecture;
  Shape shape;
  int classes = 0;
  std::string preprocess = "unit";       // recorded in the metadata
  std::vector<std::string> class_names;  // the same, unless empty
};

std::vector<std::string> architecture_names();

// Untrained. Throws InputError if the images are too small for the architecture.
Graph build_classifier(const ClassifierPlan& plan, uint64_t key);

}  // namespace nnfuzz
