// Set-up advice: looks for the flags that would make a model do better on the user's data.
#pragma once

#include <map>
#include <string>

#include "data/dataset.h"
#include "model/model.h"

namespace nnfuzz {

// Whether a figure on clean images is low enough to spend time on a second look at the set-up.
bool is_suspicious(const Estimate& figure, const Model& model);

struct Advice {
  std::string flags;       // to add or change, such as "--preprocess raw"; empty if nothing helped
  std::string preprocess;  // the SPEC among those flags, if there is one
  bool reordered = false;  // the labels seem to be in another order than the model's classes
  bool cut_short = false;  // the time ran out
  std::string text;        // a sentence for the user; empty if there is nothing to say
};

// What the model answered for rows of the data, as it is set up now.
using Answers = std::map<uint32_t, int32_t>;

struct AdviceRequest {
  const Model& model;
  const std::filesystem::path& data;
  const DataOptions& options;
  bool labelled;
  WorkerPool& pool;
  Answers known;  // if there are any, class labels are tried only on these rows
  double seconds = INFINITY;
  Stopwatch clock;

  // Ends the search for advice once its time is up.
  void check_time() const;
};

// Tries other normalisations and framings on a sample of the data, and gives advice only where a
// test shows a gain. For a model that gives nearly every unlabelled image one class, there is
// always a text.
Advice advise(const AdviceRequest& request);

// Why images are all one colour, and what to do.
std::string explain_flat_images(const std::filesystem::path& data, DataOptions options,
                                WorkerPool& pool);

}  // namespace nnfuzz
