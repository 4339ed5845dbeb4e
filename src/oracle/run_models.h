// The models that one run uses.
#pragma once

#include <optional>
#include <vector>

#include "record/settings.h"
#include "runtime/model.h"
#include "store/run_folder.h"
#include "task/task.h"

namespace nnfuzz {

struct RunModels {
  // Throws InputError if a second model has other classes.
  RunModels(const RunKind& kind, Model tapped, std::vector<Model> against = {},
            std::optional<Model> referee_model = {});

  Failure failure;
  Model main;
  Model plain;  // the main model with no taps
  std::vector<Model> others;
  std::optional<Model> referee;
  std::shared_ptr<const Task> task;  // null for a classifier
};

// What to add to the other model's labels to get the main one's: nonzero where only one of them has
// ImageNet's extra background class. Throws InputError for any other difference.
int label_shift(int main_classes, const Model& other);

// The taps that a run with these settings reads.
Taps taps_for(const SearchSettings& settings);
// With `search`, as the search ran them; otherwise with no taps and no referee. Throws InputError
// if a file is gone or has changed.
RunModels load_models(const RunFolder& folder, const RunSettings& settings, bool search);

}  // namespace nnfuzz
