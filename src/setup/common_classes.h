// Settles the classes that several models and their data share.
#pragma once

#include "base/deadline.h"
#include "data/dataset.h"
#include "model/model.h"

namespace nnfuzz {

struct CommonClasses {
  std::vector<Model> models;  // each predicts in the common classes
  DataOptions options;        // which give labels in them
  size_t first = 0;           // the model whose own order they follow
  std::vector<std::string> cautions;
  bool is_hurried = false;  // the deadline allowed fewer images than the choice of that order needs
};

// Classes go by name. Labels that are only numbers are taken to be in the order of whichever model
// lets the `trusted` one score best. `options` are those of the first model.
CommonClasses common_classes(std::vector<Model> models, size_t trusted,
                             const std::filesystem::path& data, const DataOptions& options,
                             WorkerPool& pool, Console& console, const Deadline& deadline = {});

}  // namespace nnfuzz
