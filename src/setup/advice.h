// Set-up advice: when accuracy is implausibly low, looks for the flag that would fix it.
#pragma once

#include <filesystem>
#include <string>

#include "data/dataset.h"
#include "runtime/model.h"

namespace nnfuzz {

// Whether an accuracy is low enough to be worth a second look at the set-up.
bool is_suspicious(double accuracy, const Model& model);

struct Advice {
  std::string flags;       // to add or change, such as "--preprocess raw"; empty if nothing helped
  double accuracy = 0;     // with them, on the sample
  std::string preprocess;  // the SPEC among those flags, if there is one
  std::string text;        // a sentence for the user; empty if there is nothing to say
};

// Tries the presets, the channel order, the layout and label offsets on a sample of the data.
Advice advise(const Model& model, const std::filesystem::path& data, const DataOptions& options,
              WorkerPool& pool);

// For a model that gives nearly every image one answer: the preset under which its answers are the
// most varied and confident. There is always a text.
Advice advise_without_labels(const Model& model, const std::filesystem::path& data,
                             const DataOptions& options, WorkerPool& pool);

}  // namespace nnfuzz
