// Set-up advice: looks for the flag that would make a model more accurate on the user's data.
#pragma once

#include <map>
#include <string>

#include "data/dataset.h"
#include "runtime/model.h"

namespace nnfuzz {

// Whether an accuracy is low enough for a run to spend time on a second look at the set-up.
bool is_suspicious(double accuracy, const Model& model);

struct Advice {
  std::string flags;       // to add or change, such as "--preprocess raw"; empty if nothing helped
  std::string preprocess;  // the SPEC among those flags, if there is one
  std::string text;        // a sentence for the user; empty if there is nothing to say
};

// What the model answered for rows of the data, as it is set up now.
using Answers = std::map<uint32_t, int32_t>;

// Tries other normalisations, framings, layouts and labellings on a sample of the data: of the rows
// in `known`, if there are any. It gives advice only where a paired test shows a gain.
Advice advise(const Model& model, const std::filesystem::path& data, const DataOptions& options,
              WorkerPool& pool, const Answers& known = {});

// The set-up under which the answers are clearly more varied and more confident. For a model that
// gives nearly every image one answer, there is always a text.
Advice advise_without_labels(const Model& model, const std::filesystem::path& data,
                             const DataOptions& options, WorkerPool& pool);

// Why images are all one colour, and what to do.
std::string explain_flat_images(const std::filesystem::path& data, DataOptions options,
                                WorkerPool& pool);

}  // namespace nnfuzz
